import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import { StateError } from "./state-error.js";

/** A pod that could not be scheduled or run keeps the name that Kubernetes has for that. */
export function fromPod(error: Envelope, details: Record<string, string>): StateError {
  // These only repeat the pod's name.
  const { workload, kind, name, ...known } = error.details ?? {};
  return StateError.fromEnvelope({ ...error, details: { ...details, ...known } });
}

/** So does a call that the cluster refused. Anything else is thrown on as it is. */
export function throwFromCluster(thrown: unknown): never {
  throw thrown instanceof Failure ? StateError.fromEnvelope(toEnvelope(thrown, { stack: false })) : thrown;
}
