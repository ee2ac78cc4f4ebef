import { parseJson } from "@failform/runtime/json";
import type { Reader } from "../../reader.js";
import { conditionsIn, conditionsOf, listAt, textAt } from "../fields.js";
import { type Health, pending, ready, reported } from "../verdict.js";

// autoscaling/v1 has no field for them.
const V1_CONDITIONS = "autoscaling.alpha.kubernetes.io/conditions";
const NEEDED = ["AbleToScale", "ScalingActive"];
// The target has no replicas, or was scaled a moment ago.
const HARMLESS = /^(?:ScalingDisabled|Backoff)/;

export function autoscaler(object: object, reader: Reader): Health {
  const annotated = parseJson(textAt(object, "metadata", "annotations", V1_CONDITIONS) || "[]");
  const conditions = [...conditionsOf(object), ...conditionsIn(listAt(annotated))];
  if (conditions.length === 0) return pending("has not been evaluated yet");
  const broken = conditions.find(
    ({ type, holds, reason }) => NEEDED.includes(type) && holds === false && !HARMLESS.test(reason),
  );
  return broken ? reported(reader, broken, "the autoscaler cannot scale") : ready();
}
