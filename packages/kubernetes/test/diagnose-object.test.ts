import { fingerprint } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { healthOf as healthAt } from "@failform/kube-rules/health/health";
import { recording } from "@failform/test-support/recordings";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reader } from "../src/failures/reader.js";
import { diagnoseObject } from "../src/index.js";

const EARLIER = "2026-01-01T10:00:00Z";
const LATER = "2026-01-01T11:00:00Z";

const healthOf = (object) => healthAt(object, reader, Date.now());

/** A condition from `"Ready=False/Reason: message"`. */
function condition(text, more = {}) {
  const [, type, status, reason, message] = /^([\w.]+)=(\w+)(?:\/(\w+))?(?:: (.*))?$/.exec(text);
  return { type, status, reason, message, ...more };
}

function having(...list) {
  return { conditions: list.map((each) => (typeof each === "string" ? condition(each) : each)) };
}

function custom(status, more = {}) {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { generation: 2 }, status, ...more };
}

function builtIn(type, status, spec = {}) {
  const [apiVersion, kind] = type.split(" ");
  return {
    apiVersion,
    kind,
    metadata: { generation: 2 },
    spec,
    status: { observedGeneration: 2, ...status },
  };
}

/** "final" for a failure that ends a wait at once. */
function outcomeOf(object) {
  const { status, isFinal } = healthOf(object);
  return isFinal ? "final" : status;
}

describe("conditions", () => {
  test.for([
    ["ready", ["Ready=True"]],
    ["pending", ["Ready=False"]],
    ["pending", ["Ready=Unknown/RevisionMissing"]],
    ["pending", ["Ready=False/Creating", "Synced=True"]],
    ["pending", ["Ready=False/DependencyNotReady"]],
    ["pending", ["Ready=False/BackingUp"]],
    ["pending", ["Ready=False/WaitingForNodeReady"]],
    ["pending", ['Ready=False: waiting for "error-pages" and failure-detector']],
    ["pending", ["Ready=False/DoesNotExist: the Secret does not exist", "Issuing=True"]],
    ["failed", ["Ready=False/DoesNotExist: the Secret does not exist"]],
    ["failed", ["Ready=False: the requested bucket was not found"]],
    ["failed", ["Ready=False/UPDATE_FAILED", "Reconciling=True"]],
    ["failed", ["Ready=False/Provisioning: Failed to reserve an address"]],
    ["failed", ["Ready=True", "Synced=False/ReconcileError"]],
    ["ready", ["Ready=True", "Active=False/ScalerNotActive", "LastBackupSucceeded=False/BackupFailed"]],
    ["ready", ["Ready=True", "HasErrors=False", "FailureDomainsReady=True", "Warning=True/Deprecated"]],
    ["ready", ["Available=True", "Progressing=True/NewReplicaSetAvailable"]],
    ["pending", ["Available=True", "Progressing=True/Upgrading", "Degraded=False"]],
    ["failed", ["Available=True", "Degraded=True"]],
    ["failed", ["Available=True", "Progressing=False/ProgressDeadlineExceeded"]],
    ["pending", ["NotReady=True/Creating"]],
    ["failed", ["NotReady=True/TimeoutException"]],
    ["failed", ["Accepted=False/NotAllowedByListeners"]],
    ["final", ["Ready=False", "Stalled=True/BadChart"]],
    ["final", ["ACK.Terminal=True: the name is taken"]],
    ["failed", ["ACK.Recoverable=True: try later"]],
    ["ready", ["Frobnicating=False"]],
  ])("an object is %s with %j", ([expected, list]) => {
    expect(outcomeOf(custom(having(...list)))).toBe(expected);
  });

  test("a severity overrules the words", () => {
    const unready = (reason, severity) => custom(having(condition(`Ready=False/${reason}`, { severity })));
    expect(outcomeOf(unready("CheckFailed", "Info"))).toBe("pending");
    expect(outcomeOf(unready("Creating", "Error"))).toBe("failed");
  });

  test("of conditions that are kept as a log, the latest counts", () => {
    const at = (text, lastTransitionTime) => condition(text, { lastTransitionTime });
    expect(outcomeOf(custom(having("error=True", "ready=True", "error=True", "ready=True")))).toBe("ready");
    expect(outcomeOf(custom(having(at("Ready=True", LATER), at("Failed=True", EARLIER))))).toBe("ready");
    expect(outcomeOf(custom(having(at("Ready=True", EARLIER), at("Failed=True", LATER))))).toBe("failed");
  });

  test("a route fails for any parent, but not for one that its controller has left behind", () => {
    const parent = (text, observedGeneration, controllerName = "a") => ({
      controllerName,
      ...having(condition(text, { observedGeneration })),
    });
    const route = (...other) => custom({ parents: [parent("Accepted=True", 2), parent(...other)] });
    expect(outcomeOf(route("ResolvedRefs=False/BackendNotFound", 2))).toBe("failed");
    expect(outcomeOf(route("Accepted=False/NoMatchingParent", 1))).toBe("ready");
    expect(outcomeOf(route("Accepted=True", 1, "b"))).toBe("pending");
  });
});

describe("other fields", () => {
  test.for([
    ["ready", undefined],
    ["ready", { url: "https://example.com", phase: "Purple" }],
    ["ready", { phase: "Running", lastError: "it once failed" }],
    ["ready", { phase: "Cluster in healthy state" }],
    ["ready", { ...having("Ready=True"), listeners: [{ port: 9092 }] }],
    ["ready", { history: [{ phase: "Failed" }], errorCount: 3, error: "" }],
    ["pending", { state: "in_progress" }],
    ["pending", { phase: "Paused" }],
    ["pending", { phase: "Ready", health: "yellow" }],
    ["pending", { phase: "ApplyingChanges", health: "red" }],
    ["pending", { phase: "Progressing", steps: [{ phase: "Failed" }] }],
    ["pending", { readyToUse: false }],
    ["pending", { replicas: 3, readyReplicas: 1 }],
    ["failed", { phase: "Ready", health: "red" }],
    ["failed", { phase: "Ready", storage: { health: "HEALTH_ERR" } }],
    ["failed", { phase: "Failed" }],
    ["failed", { syncStatus: "CreateFailed" }],
    ["failed", { applicationState: { state: "SUBMISSION_FAILED" } }],
    ["failed", { readyToUse: false, error: { message: "the driver said no" } }],
    ["final", { phase: "Invalid" }],
    ["final", { failureReason: "CreateError", failureMessage: "no such image" }],
  ])("an object is %s with %j", ([expected, status]) => {
    expect(outcomeOf(custom(status))).toBe(expected);
  });

  test("a kind that runs to an end is pending while it runs, and fails for good", () => {
    const run = (status) => outcomeOf(custom(status, { kind: "PipelineRun" }));
    expect(run({ phase: "Running" })).toBe("pending");
    expect(run(having("Created=True", "Running=True"))).toBe("pending");
    expect(run({ phase: "Failed" })).toBe("final");
    expect(run(having("Succeeded=False/Failed"))).toBe("final");
    expect(run(having("Succeeded=True: Tasks Completed: 2 (Failed: 0)"))).toBe("ready");
  });
});

describe("generations and deletion", () => {
  const broken = (observedGeneration) => having(condition("Ready=False/Failed", { observedGeneration }));

  test.for([
    ["pending", { observedGeneration: 1, ...broken() }],
    ["pending", { observedGeneration: "1", ...broken() }],
    ["pending", broken(1)],
    ["failed", { observedGeneration: "7c9f6d", ...broken() }],
    ["failed", { observedGeneration: -1, ...broken(2) }],
  ])("at generation 2, an object is %s with %j", ([expected, status]) => {
    expect(outcomeOf(custom(status))).toBe(expected);
  });

  test("an object that is being deleted is pending unless that fails, and says what holds it", () => {
    const metadata = { deletionTimestamp: new Date(), finalizers: ["example.com/bucket"] };
    expect(healthOf(custom(having("Synced=False/Error: not empty"), { metadata })).status).toBe("failed");
    expect(healthOf(custom(having("Ready=True"), { metadata }))).toEqual({
      status: "pending",
      state: "is being deleted, and is held by example.com/bucket",
    });
  });
});

describe("the words", () => {
  test("are those of the condition that explains, with its reason and time", () => {
    const why = condition("BuildSucceeded=False/BuildFailed: step 3 broke", {
      lastTransitionTime: new Date(LATER),
    });
    expect(healthOf(custom(having("Ready=False/Failed: a step has failed", why)))).toMatchObject({
      failure: { name: "ResourceFailed", message: "step 3 broke", code: "BuildFailed" },
      since: Date.parse(LATER),
    });
  });

  test("are the bare fact if the operator gives none", () => {
    expect(diagnoseObject(custom({ phase: "Failed" })).error.message).toBe("the Widget's phase is Failed");
  });

  test("of a pending object are its progress", () => {
    const object = custom(having("Ready=False/Issuing: the order is open"));
    expect(healthOf(object).state).toBe("Issuing: the order is open");
    expect(diagnoseObject(object)).toEqual({ status: "pending", error: null });
  });

  test("group by their known cause, whatever the reason", () => {
    const [first, second] = ["SyncFailed", "ConfigError"].map(
      (reason) => diagnoseObject(custom(having(`Ready=False/${reason}: secret "db" not found`))).error,
    );
    expect(first).toMatchObject({ code: "SyncFailed", fault: "user", cause: { name: "MissingSecret" } });
    expect(fingerprint(first)).toBe(fingerprint(second));
  });
});

const up = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
const addressed = { loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } };
const AUTOSCALER = "autoscaling/v2 HorizontalPodAutoscaler";
const DEFINITION = "apiextensions.k8s.io/v1 CustomResourceDefinition";
const BUILT_IN = [
  ["apps/v1 Deployment", "ready", up],
  ["apps/v1 Deployment", "ready", {}, { replicas: 0 }],
  ["apps/v1 Deployment", "pending", { ...up, replicas: 2 }],
  ["apps/v1 Deployment", "pending", { ...up, observedGeneration: 1 }],
  ["apps/v1 Deployment", "failed", having("Progressing=False/ProgressDeadlineExceeded")],
  ["apps/v1 ReplicaSet", "failed", having("ReplicaFailure=True/FailedCreate: exceeded quota")],
  ["apps/v1 ReplicaSet", "final", having("ReplicaFailure=True/FailedCreate: violates PodSecurity")],
  ["v1 ReplicationController", "ready", up],
  ["apps/v1 StatefulSet", "pending", { ...up, updatedReplicas: 0 }],
  [
    "apps/v1 StatefulSet",
    "ready",
    { readyReplicas: 1 },
    { updateStrategy: { rollingUpdate: { partition: 1 } } },
  ],
  ["apps/v1 DaemonSet", "pending", { desiredNumberScheduled: 2, updatedNumberScheduled: 2 }],
  ["apps/v1 DaemonSet", "ready", { desiredNumberScheduled: 0 }],
  ["batch/v1 Job", "pending", { failed: 2 }],
  ["batch/v1 Job", "ready", having("Complete=True")],
  ["batch/v1 Job", "final", having("Failed=True/BackoffLimitExceeded")],
  ["batch/v1 CronJob", "ready", {}, { suspend: true }],
  ["v1 Pod", "ready", { phase: "Succeeded" }],
  ["v1 Pod", "pending", { phase: "Pending" }],
  ["v1 Pod", "final", { phase: "Failed" }],
  ["v1 PersistentVolumeClaim", "pending", { phase: "Pending" }],
  ["v1 PersistentVolumeClaim", "ready", { phase: "Bound" }],
  ["v1 PersistentVolumeClaim", "failed", { phase: "Bound", ...having("ControllerResizeError=True") }],
  ["v1 PersistentVolumeClaim", "final", { phase: "Lost" }],
  ["v1 PersistentVolume", "ready", { phase: "Available" }],
  ["v1 PersistentVolume", "failed", { phase: "Failed" }],
  ["v1 Service", "ready", { loadBalancer: {} }],
  ["v1 Service", "pending", { loadBalancer: {} }, { type: "LoadBalancer" }],
  ["v1 Service", "ready", addressed, { type: "LoadBalancer" }],
  ["serving.knative.dev/v1 Service", "failed", having("Ready=False/RevisionFailed")],
  ["networking.k8s.io/v1 Ingress", "pending", {}],
  ["networking.k8s.io/v1 Ingress", "ready", addressed],
  [AUTOSCALER, "pending", {}],
  [AUTOSCALER, "ready", having("ScalingActive=False/ScalingDisabled", "ScalingLimited=True")],
  [AUTOSCALER, "failed", having("ScalingActive=False/FailedGetResourceMetric")],
  ["policy/v1 PodDisruptionBudget", "ready", having("DisruptionAllowed=False/InsufficientPods")],
  ["v1 Namespace", "pending", { phase: "Terminating" }],
  ["v1 Node", "ready", having("MemoryPressure=False", "Ready=True")],
  ["v1 Node", "failed", having("Ready=Unknown/NodeStatusUnknown")],
  ["v1 ResourceQuota", "ready", { used: { pods: "1" } }],
  [DEFINITION, "ready", having("Established=True")],
  [DEFINITION, "final", having("NamesAccepted=False/PluralConflict")],
  ["apiregistration.k8s.io/v1 APIService", "pending", having("Available=False/MissingEndpoints")],
  ["apiregistration.k8s.io/v1 APIService", "failed", having("Available=False/ServiceNotFound")],
  ["certificates.k8s.io/v1 CertificateSigningRequest", "final", having("Denied=True")],
];

describe("built-in kinds", () => {
  test.for(BUILT_IN)("%s is %s with %j", ([type, expected, status, spec]) => {
    expect(outcomeOf(builtIn(type, status, spec))).toBe(expected);
  });

  test("an autoscaler of v1 has its conditions in an annotation", () => {
    const conditions = JSON.stringify([condition("AbleToScale=False/FailedGetScale: no target")]);
    const metadata = { annotations: { "autoscaling.alpha.kubernetes.io/conditions": conditions } };
    const { error } = diagnoseObject({ ...builtIn("autoscaling/v1 HorizontalPodAutoscaler"), metadata });
    expect(error).toMatchObject({ message: "no target", code: "FailedGetScale" });
  });

  test("a pod has the diagnosis of a pod, also with dates for times", () => {
    const withDates = (name) => ({
      ...JSON.parse(JSON.stringify(recording(name).pod), (key, value) =>
        value && /(?:Time|Timestamp|At)$/.test(key) ? new Date(value) : value,
      ),
      apiVersion: "v1",
      kind: "Pod",
    });
    expect(diagnoseObject(withDates("missing-image")).error.name).toBe("ErrImagePull");
    expect(diagnoseObject(withDates("good-pod")).status).toBe("ready");
  });
});

test("any JSON has a diagnosis, and a failure always has words", () => {
  const key = fc.constantFrom(
    ...["conditions", "type", "status", "reason", "message", "phase", "health", "error", "parents", "ready"],
    ...[
      "replicas",
      "observedGeneration",
      "lastTransitionTime",
      "containers",
      "containerStatuses",
      "toString",
    ],
  );
  const word = fc.constantFrom("Ready", "Failed", "True", "False", "Error", "Bound", "constructor", "", " ");
  const { value, record } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, word, fc.jsonValue({ maxDepth: 1 }), tie("record"), tie("list")),
    list: fc.array(tie("value"), { maxLength: 3 }),
    record: fc.dictionary(key, tie("value"), { maxKeys: 6 }),
  }));
  const type = fc.oneof(
    fc.constant("example.com/v1 Widget"),
    fc.constantFrom(...BUILT_IN.map(([each]) => each)),
  );
  const object = fc
    .tuple(type, fc.record({ metadata: value, spec: value, status: record }))
    .map(([each, fields]) => ({ ...builtIn(each), ...fields }));
  fc.assert(
    fc.property(fc.oneof({ arbitrary: object, weight: 9 }, fc.jsonValue()), (given) => {
      const { status, error } = diagnoseObject(given);
      expect(error === null).toBe(status !== "failed");
      if (error) expect(envelopeSchema.parse(error).message).not.toBe("");
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.for([
  ["failed", { conditions: [{ type: "Accepted", status: "False" }] }],
  ["pending", { conditions: [{ type: "Accepted", status: "False", reason: "Pending" }] }],
  ["failed", { ready: false, message: "could not reach the vault" }],
  ["pending", { ready: false, message: "waiting for the vault" }],
  [
    "ready",
    {
      conditions: [
        { type: "Reconciled", status: "True" },
        { type: "Scaled", status: "False" },
      ],
    },
  ],
  [
    "ready",
    {
      phase: "Running",
      conditions: [{ type: "ScheduleAvailable", status: "False", reason: "NotAvailable" }],
    },
  ],
  ["pending", { phase: "Running", conditions: [{ type: "Ready", status: "False" }] }],
])("%s is what little words amount to in %j", ([expected, status]) => {
  expect(diagnoseObject({ apiVersion: "example.com/v1", kind: "Bucket", status }).status).toBe(expected);
});
