import { failures as failuresOfRules } from "@failform/kube-rules/failures/table";
import { FailureTable } from "@failform/runtime/failure-table";

export const title = "Kubernetes";
export const about =
  "A call that the API server refuses is named for its reason. One that is not listed, such as `AlreadyExists`, " +
  "`BadRequest` or `ServiceUnavailable`, keeps its name too: its fault is infrastructure for a 5xx, and else user.";

const overload = { fault: "infrastructure", retryable: true } as const;

export const failures = new FailureTable({
  ...failuresOfRules.entries,
  PodStuck: {
    phase: { varies: "`schedule`; `start` once it has a node" },
    meaning: "A pod has not started for long, and nothing has failed",
  },
  RolloutBlocked: {
    phase: "wait",
    fault: { varies: "user; infrastructure if the controller is silent" },
    meaning: "A broken old pod holds a StatefulSet back, or the controller has not acted",
  },
  WorkloadDeleted: { phase: "wait", meaning: "The workload was deleted during the wait" },
  Timeout: { phase: "wait", meaning: "The wait's deadline passed, with no known problem" },
  DeployUnchecked: { phase: "wait", meaning: "From `kube run`: the command succeeded, and nothing was seen" },
  ProblemsFound: { phase: "inspect", meaning: "From `kube why`: its `errors` are the causes" },

  InvalidKubeconfig: { phase: "connect", fault: "user", meaning: "No cluster, or settings that cannot work" },
  CredentialsUnavailable: {
    phase: "connect",
    fault: { varies: "user; infrastructure if the OIDC provider is away" },
    meaning: "A credential plugin or auth provider failed or did not answer",
  },
  ClusterUnreachable: {
    fault: { varies: "infrastructure; user for a TLS fault" },
    meaning: "The API server did not answer, or may still be starting",
  },
  ConnectionTimeout: { meaning: "Its cause, when the server was silent for the whole of a call's time" },
  Unauthorized: { fault: "user", meaning: "The credentials were not accepted (401)" },
  Forbidden: { fault: "user", meaning: "RBAC forbids the call (403)" },
  NotFound: { fault: "user", retryable: false, meaning: "There is no such object, namespace or container" },
  UnknownKind: { fault: "user", retryable: false, meaning: "No kind, or more than one, has that name" },
  Invalid: { fault: "user", retryable: false, meaning: "An object, a name or an option is not valid" },
  Conflict: { fault: "user", retryable: true, meaning: "The object has changed since it was read" },
  Expired: { fault: "user", meaning: "The version that a list began at is too old (410)" },
  TooManyRequests: { ...overload, meaning: "The API server is throttling (429)" },
  ServerTimeout: { ...overload, meaning: "The API server ran out of time" },
  ApiError: {
    fault: { varies: "infrastructure for a 5xx; user for another status" },
    meaning: "The server failed with no reason, redirected elsewhere, or is not the Kubernetes API",
  },
  EvictionBlocked: { fault: "user", retryable: true, meaning: "A disruption budget forbids the eviction" },
});

export type FailureName = keyof typeof failures.entries;
