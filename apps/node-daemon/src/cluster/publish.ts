import { randomBytes } from "node:crypto";
import { type Envelope, fit, toEnvelope } from "@failform/error-envelope";
import type { Cluster } from "@failform/kubernetes";
import { finalizationIn, identityOf, membersOf, reasonOf, type Status } from "../daemon/status.js";
import {
  ANNOTATIONS,
  annotationOf,
  CALL,
  CONDITION,
  conditionOf,
  failureOf,
  type KubeNode,
  nodeRef,
} from "./node.js";

// The operator's limit for a reason, the API's for an event, and a sixteenth of a Node's annotations.
const REASON_BYTES = 2000;
const EVENT_BYTES = 1024;
const ERROR_BYTES = 16_384;

/** Writes the status on the Node in one call, and only if it says something else now. */
export async function publishStatus(
  cluster: Cluster,
  node: KubeNode,
  { state, error, note }: Status,
): Promise<void> {
  const reason = error ? reasonOf(error, REASON_BYTES) : note;
  const finalization = finalizationIn(error);
  const fitted = error && fit(error, ERROR_BYTES);
  const texts = {
    [ANNOTATIONS.state]: state,
    [ANNOTATIONS.reason]: reason ?? null,
    [ANNOTATIONS.finalization]: finalization
      ? reasonOf({ ...finalization, name: "Error" }, REASON_BYTES)
      : null,
  };
  const now = new Date().toISOString();
  const before = conditionOf(node, CONDITION);
  const status = error ? "True" : "False";
  const message = error ? reason : undefined;
  // The envelope is compared by its failures, as figures in its details move all the time.
  const identities = (envelope: Envelope | null): string =>
    envelope
      ? membersOf(envelope)
          .map((member) => [identityOf(member), member.hint])
          .join()
      : "";
  const isCurrent =
    Object.entries(texts).every(([key, text]) => (annotationOf(node, key) ?? null) === text) &&
    identities(failureOf(node)) === identities(fitted) &&
    before?.status === status &&
    before.message === message;
  if (isCurrent) return;

  const condition = {
    type: CONDITION,
    status,
    reason: error ? labelOf(error) : state,
    message: message ?? null,
    lastHeartbeatTime: now,
    lastTransitionTime: before?.status === status ? before.lastTransitionTime : now,
  };
  const annotations = { ...texts, [ANNOTATIONS.error]: fitted && JSON.stringify(fitted) };
  // A Node's status takes annotations too, so an observer needs no right to change its spec.
  await cluster.patch(
    { ...nodeRef(node.metadata?.name), subresource: "status" },
    { metadata: { annotations }, status: { conditions: [condition] } },
    { ...CALL, type: "strategic" },
  );
}

export interface Warning {
  /** Fixed ahead, so that sending it again cannot make a second event. */
  id: string;
  time: string;
  reason: string;
  message: string;
}

export function warningOf(error: Envelope, reason = labelOf(error)): Warning {
  const id = randomBytes(8).toString("hex");
  return { id, time: new Date().toISOString(), reason, message: reasonOf(error, EVENT_BYTES) };
}

export async function publishWarning(cluster: Cluster, node: KubeNode, warning: Warning): Promise<void> {
  const { name = "", uid } = node.metadata ?? {};
  const event = {
    apiVersion: "v1",
    kind: "Event",
    // Events about an object that has no namespace belong in `default`.
    metadata: { namespace: "default", name: `${name.slice(0, 230)}.${warning.id}` },
    involvedObject: { apiVersion: "v1", kind: "Node", name, uid },
    type: "Warning",
    reason: warning.reason,
    message: warning.message,
    source: { component: "failform-node-daemon", host: name },
    firstTimestamp: warning.time,
    lastTimestamp: warning.time,
    count: 1,
  };
  await cluster.create(event, CALL).catch((error: unknown) => {
    if (toEnvelope(error).name !== "AlreadyExists") throw error;
  });
}

function labelOf({ name }: Envelope): string {
  return name.replace(/[^a-z\d]/gi, "").slice(0, 128) || "Error";
}
