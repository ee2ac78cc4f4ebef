import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { problemOfPod } from "../../diagnosis/pod.js";
import { stateOf } from "../../diagnosis/pod-state.js";
import { isPending } from "../../diagnosis/problem.js";
import { isService } from "../../diagnosis/restart.js";
import { failures } from "../../failures/table.js";
import { conditionOf, type Pod } from "../../objects.js";
import type { Reader } from "../../reader.js";
import { failed, type Health, pending, ready } from "../verdict.js";

export function pod(object: object, reader: Reader, now: number): Health {
  // JSON turns dates back into the API's strings. The pod's rules trust the API's types, and may throw on others.
  const health = ignoringErrors(() => healthOfPod(JSON.parse(JSON.stringify(object)), reader, now));
  return health ?? pending("has a status that cannot be read");
}

function healthOfPod(pod: Pod, reader: Reader, now: number): Health {
  const { phase, message } = pod.status ?? {};
  if (phase === "Succeeded") return ready("has completed");
  const problem = problemOfPod({ pod, events: [], now, reader });
  if (problem && isPending(problem, now)) return pending(`is waiting for ${problem.pending?.what}`);
  if (problem) return failed(problem.failure, { isFinal: problem.ends === "now" || phase === "Failed" });
  if (phase === "Failed")
    return failed(failures.envelope("PodFailed", message || "the pod failed"), { isFinal: true });
  const isReady = conditionOf(pod, "Ready") && (!pod.spec || isService(pod));
  return isReady ? ready() : pending(`is ${stateOf(pod, [])}`);
}
