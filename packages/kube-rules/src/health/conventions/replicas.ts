import { numberAt } from "../fields.js";
import type { Sign } from "./sign.js";

/** Fields that count what is ready, each with the field that counts what is wanted. */
const COUNTS = [
  ["readyReplicas", "replicas"],
  ["availableReplicas", "replicas"],
  ["readyInstances", "instances"],
  ["readyMembers", "members"],
  ["numberReady", "desiredNumberScheduled"],
  ["ready", "size"],
] as const;

/** A count that falls short. One that is absent says nothing, as not every kind has it. */
export function replicaSigns(holder: unknown, spec?: unknown): Sign[] {
  return COUNTS.flatMap(([readyField, wantedField]): Sign | [] => {
    const ready = numberAt(holder, readyField);
    const wanted = numberAt(spec, wantedField) ?? numberAt(holder, wantedField) ?? 0;
    if (ready === undefined || ready >= wanted) return [];
    return { meaning: "unready", reason: "", message: "", fact: `${ready} of ${wanted} are ready` };
  });
}
