import { failedCreate } from "../../failures/from-words.js";
import { failures } from "../../failures/table.js";
import type { Reader } from "../../reader.js";
import { at, conditionAt, isUnobserved, numberAt, type StatusCondition, textAt } from "../fields.js";
import { failed, type Health, pending, ready, reported, UNOBSERVED } from "../verdict.js";

export function deployment(object: object, reader: Reader): Health {
  if (isUnobserved(object)) return UNOBSERVED;
  const wanted = wantedBy(object);
  const lack =
    shortfall(object, "updatedReplicas", wanted, "updated") ??
    surplus(object, wanted) ??
    shortfall(object, "availableReplicas", wanted, "available");
  if (!lack) return ready();
  const stalled = conditionAt(object, "Progressing", false);
  const refused =
    stalled?.reason === "ReplicaSetCreateError" ? stalled : conditionAt(object, "ReplicaFailure");
  if (refused) return refusal(refused, reader);
  if (at(object, "spec", "paused")) return pending(`${lack}; the deployment is paused`);
  if (stalled?.reason !== "ProgressDeadlineExceeded") return pending(lack);
  // Not final: the controller carries on past its deadline.
  const failure = failures.envelope("ProgressDeadlineExceeded", `the rollout made no progress: ${lack}`);
  return failed(failure, { since: stalled.since });
}

/** A ReplicationController too. */
export function replicaSet(object: object, reader: Reader): Health {
  if (isUnobserved(object)) return UNOBSERVED;
  const wanted = wantedBy(object);
  const lack = shortfall(object, "availableReplicas", wanted, "available") ?? surplus(object, wanted);
  const refused = lack && conditionAt(object, "ReplicaFailure");
  return refused ? refusal(refused, reader) : readyUnless(lack);
}

export function statefulSet(object: object): Health {
  if (isUnobserved(object)) return UNOBSERVED;
  const wanted = wantedBy(object);
  // Pods below the partition are meant to keep their revision.
  const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  return readyUnless(
    notUpdated(object, "updatedReplicas", wanted - partition) ??
      shortfall(object, "readyReplicas", wanted, "ready") ??
      (at(object, "spec", "minReadySeconds")
        ? shortfall(object, "availableReplicas", wanted, "available")
        : undefined) ??
      surplus(object, wanted),
  );
}

export function daemonSet(object: object): Health {
  if (isUnobserved(object)) return UNOBSERVED;
  const wanted = numberAt(object, "status", "desiredNumberScheduled") ?? 0;
  return readyUnless(
    notUpdated(object, "updatedNumberScheduled", wanted) ??
      shortfall(object, "numberAvailable", wanted, "available"),
  );
}

function readyUnless(lack: string | undefined): Health {
  return lack ? pending(lack) : ready();
}

function wantedBy(object: object): number {
  return numberAt(object, "spec", "replicas") ?? 1;
}

function shortfall(object: object, count: string, wanted: number, what: string): string | undefined {
  const found = numberAt(object, "status", count) ?? 0;
  return found < wanted ? `${found} of ${wanted} ${wanted === 1 ? "pod is" : "pods are"} ${what}` : undefined;
}

function notUpdated(object: object, count: string, wanted: number): string | undefined {
  const lack = shortfall(object, count, wanted, "updated");
  const isOnDelete = textAt(object, "spec", "updateStrategy", "type") === "OnDelete";
  return lack && isOnDelete ? `${lack}; with the strategy OnDelete, old pods have to be deleted` : lack;
}

function surplus(object: object, wanted: number): string | undefined {
  const extra = (numberAt(object, "status", "replicas") ?? 0) - wanted;
  return extra > 0 ? `${extra} ${extra === 1 ? "pod has" : "pods have"} yet to stop` : undefined;
}

function refusal(condition: StatusCondition, reader: Reader): Health {
  if (condition.reason === "FailedDelete") return reported(reader, condition, "a pod could not be deleted");
  const failure = failedCreate(condition.message || "a pod could not be created", reader);
  return failed(failure, { isFinal: !failure.retryable, since: condition.since });
}
