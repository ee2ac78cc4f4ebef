// An alert is its labels: they name it, and say what it is about.
import { sanitize, shorten, withoutIds } from "@failform/error-envelope/text";
import { isObject, MAX_IDENTIFIER_LENGTH } from "../../ingest/incoming.js";
import { textOf } from "../../ingest/json.js";
import { idFrom } from "../attributes.js";

export type Labels = Record<string, string>;

const MAX_LABELS = 200;
const MAX_KEY_LENGTH = 1000;
// Of a StatefulSet's pod.
const ORDINAL = /(?<=-)\d+$/;
const HASH_LENGTH = 12;
// These tell apart the stages of one trouble, or the servers that saw it.
const INCIDENTAL = ["severity", "prometheus_replica"];
// These tell apart the replicas of one workload.
const OF_REPLICA = ["uid", "instance", "node", "container_id"];

/** Sorted by name. As in Prometheus, an empty one is as good as absent. */
export function labelsOf(given: unknown): Labels {
  if (!isObject(given)) return {};
  const names = Object.keys(given).slice(0, MAX_LABELS).sort();
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = textOf(given[name]);
      return value ? [[name, value]] : [];
    }),
  );
}

/** A recovery ends all that has its subject, so no two alerts may share one, even once it is masked and cut. */
export function subjectOf(labels: Labels): string {
  return distinct(labels, MAX_IDENTIFIER_LENGTH);
}

export function groupKeyOf(labels: Labels): string {
  const ignored = isOfPod(labels) ? [...INCIDENTAL, ...OF_REPLICA] : INCIDENTAL;
  const lasting = Object.entries(labels).filter(([name]) => !ignored.includes(name));
  const workload = labels.pod && {
    pod: withoutIds(shorten(labels.pod, MAX_IDENTIFIER_LENGTH)).replace(ORDINAL, "#"),
  };
  return `alert ${distinct({ ...Object.fromEntries(lasting), ...workload }, MAX_KEY_LENGTH)}`;
}

/** An alert about a node has a `pod` too: that of the exporter. */
export function isOfPod({ pod, alertname = "" }: Labels): boolean {
  return pod !== undefined && !/node|host/i.test(alertname);
}

/** As Prometheus writes a series, with a hash of the whole if any of it cannot be shown. */
function distinct(labels: Labels, maxLength: number): string {
  const { alertname = "", ...others } = labels;
  const pairs = Object.entries(others).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const whole = pairs.length > 0 ? `${alertname}{${pairs.join(", ")}}` : alertname;
  const shown = sanitize(whole);
  if (shown === whole && whole.length <= maxLength) return whole;
  return `${shorten(shown, maxLength - HASH_LENGTH - 2)} #${idFrom(labels).slice(0, HASH_LENGTH)}`;
}
