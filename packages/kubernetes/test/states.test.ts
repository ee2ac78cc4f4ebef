// States that the lab cannot provoke, or that take minutes to come about: recordings, edited and moved in time.

import { recording } from "@failform/test-support/recordings";
import { describe, expect, test, vi } from "vitest";
import { diagnosePod, why } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import { fakeClock, waitSkipping } from "./support/clock.js";
import { startWait } from "./support/expect-ending.js";

const MINUTE = 60_000;
const ago = (ms) => new Date(Date.now() - ms).toISOString();
const podsIn = ({ objects }) => objects.filter(({ kind }) => kind === "Pod");

let eventCount = 0;
function eventOn({ kind, metadata: { name, namespace, uid } }, reason, message, agoMs = 0, more = {}) {
  const id = `event-${eventCount++}`;
  return {
    kind: "Event",
    metadata: { name: id, uid: id, namespace },
    involvedObject: { kind, name, namespace, uid, fieldPath: "spec.containers{app}" },
    type: /^Failed|Failed$/.test(reason) ? "Warning" : "Normal",
    lastTimestamp: ago(agoMs),
    reason,
    message,
    ...more,
  };
}

/** A recording that ended `agoMs` ago, on a stand-in server. `edit` may change it, and give more objects. */
async function replay(name, agoMs, edit) {
  const recorded = recording(name, { agoMs });
  const more = edit?.(recorded) ?? [];
  const api = await startConnected({ ...recorded, objects: [...recorded.objects, ...more] });
  const { target } = recorded;
  return {
    ...recorded,
    api,
    start: (options) => startWait(api.cluster, target, options),
    /** With no grace period, so only what waits for the deadline has `timedOut`. */
    impatiently: async () => (await waitSkipping(api.cluster, target, { graceMs: 0, timeoutMs: 1500 })).error,
    why: (scope = target) => why(api.cluster, scope),
  };
}

describe("a pod that no node fits", () => {
  const triggered = ["TriggeredScaleUp", "pod triggered scale-up: [{workers 1->2 (max: 5)}]"];
  const notTriggered = ["NotTriggerScaleUp", "pod didn't trigger scale-up: 1 max node group size reached"];
  const failed = [
    "FailedScaleUp",
    "Node scale up in zones a associated with this pod failed: GCE quota exceeded.",
  ];
  const nominated = ["Nominated", "Pod should schedule on: nodeclaim/default-x59ct"];
  const declined = ["FailedScheduling", "Failed to schedule pod, no instance type has enough resources"];
  const scheduler = ["FailedScheduling", "0/1 nodes are available: 1 Insufficient cpu."];

  test.for([
    [[triggered, scheduler], null],
    [[nominated, scheduler], null],
    [[notTriggered, triggered], null],
    [[declined, nominated], null],
    [[nominated, notTriggered], null],
    [[triggered, notTriggered], "NotTriggerScaleUp"],
    [[triggered, failed], "FailedScaleUp"],
    [[nominated, declined], "NotTriggerScaleUp"],
  ])("after %j has the cause %s", ([said, name]) => {
    const { pod } = recording("too-big", { agoMs: 0 });
    const events = said.map((words, index) => eventOn(pod, ...words, 20_000 - index * 10_000));
    expect(diagnosePod(pod, events)).toEqual(
      name && expect.objectContaining({ cause: expect.objectContaining({ name, message: said[1][1] }) }),
    );
  });

  test("has one cause, whatever the order of the autoscaler's reasons", () => {
    const { pod } = recording("too-big", { agoMs: 0 });
    const causeOf = (...reasons) =>
      diagnosePod(pod, [
        eventOn(pod, "NotTriggerScaleUp", `pod didn't trigger scale-up: ${reasons.join(", ")}`),
      ]).cause.message;
    expect(causeOf("2 Insufficient cpu", "1 Too many pods")).toEqual(
      causeOf("1 Too many pods", "2 Insufficient cpu"),
    );
  });

  test("shares the node that is coming for another replica, unless it was refused itself", async () => {
    const shared = await replay("too-big", 0, ({ pod }) => [eventOn(pod, ...nominated)]);
    expect((await shared.impatiently()).details).toMatchObject({ timedOut: true, count: 3 });
    const refused = await replay("too-big", 0, (recorded) => {
      const [first, second] = podsIn(recorded);
      return [eventOn(first, ...triggered), eventOn(second, ...notTriggered)];
    });
    expect(await refused.impatiently()).toMatchObject({
      cause: { name: "NotTriggerScaleUp" },
      details: { count: 1 },
    });
  });

  test("gets a whole grace period once its node is called off", async () => {
    fakeClock("Date");
    const { api, pod, start } = await replay("too-big", 0, ({ pod }) => [eventOn(pod, ...triggered)]);
    const wait = start({ graceMs: 8000 });
    await wait.seen(/waiting for a node/);
    vi.advanceTimersByTime(9000);
    api.put(eventOn(pod, ...failed));
    await wait.seen(/quota exceeded/);
    vi.advanceTimersByTime(8001);
    expect((await wait.result).error.name).toBe("FailedScheduling");
  });

  test("is stuck when its node has not come in a quarter of an hour", async () => {
    const stuck = await replay("too-big", 0, (recorded) =>
      podsIn(recorded).flatMap((pod) => [
        eventOn(pod, ...nominated, 16 * MINUTE),
        eventOn(pod, ...nominated),
      ]),
    );
    expect((await stuck.why()).error).toMatchObject({
      fault: "infrastructure",
      cause: { name: "NodeNotArrived" },
    });
  });

  test("waits for the room of an old pod that is still within its grace period", async () => {
    const { impatiently, why } = await replay("too-big", 0, ({ pod }) => {
      const metadata = { ...pod.metadata, name: "old", uid: "old", deletionTimestamp: ago(-2 * MINUTE) };
      return [{ ...recording("good-pod", { agoMs: 0 }).pod, metadata }];
    });
    expect(await impatiently()).toMatchObject({ name: "FailedScheduling", details: { timedOut: true } });
    expect((await why()).error).toBeNull();
  });
});

describe("an unbound claim", () => {
  const asked = [
    "ExternalProvisioning",
    "Waiting for a volume to be created either by the external provisioner 'a.b/c'",
  ];
  const noClass = ["ProvisioningFailed", 'storageclass.storage.k8s.io "fast" not found'];
  const slow = [
    "ProvisioningFailed",
    "rpc error: code = DeadlineExceeded desc = the volume is being created",
  ];
  const full = ["ProvisioningFailed", "the pool is full"];
  const claim = (name, uid = name) => ({
    kind: "PersistentVolumeClaim",
    metadata: { name, uid, namespace: "default" },
  });
  const [data, logs] = [claim("data"), claim("logs")];

  test.for([
    [
      "a class that was made since",
      [
        [data, noClass, 20],
        [data, asked, 5],
      ],
      undefined,
    ],
    [
      "a claim that was made again",
      [
        [claim("data", "old"), full, 9],
        [data, asked, 5],
      ],
      undefined,
    ],
    [
      "a driver that is still working",
      [
        [data, asked, 9],
        [data, slow, 5],
      ],
      undefined,
    ],
    [
      "another claim that was bound since",
      [
        [logs, noClass, 50],
        [data, asked, 5],
      ],
      undefined,
    ],
    [
      "a failure that the controller talks over",
      [
        [data, full, 20],
        [data, asked, 5],
      ],
      "ProvisioningFailed",
    ],
    [
      "one of two claims",
      [
        [logs, noClass, 6],
        [data, asked, 5],
      ],
      "StorageClassNotFound",
    ],
    ["a provisioner that never answers", [[data, asked, 90]], "VolumeNotProvisioned"],
    [
      "one that has begun",
      [
        [data, asked, 90],
        [data, ["Provisioning", ""], 89],
      ],
      undefined,
    ],
  ])("is judged rightly with %s", ([, said, name]) => {
    const { pod } = recording("no-class", { agoMs: 0 });
    pod.spec.volumes = ["data", "logs"].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
    const events = said.map(([object, words, seconds]) => eventOn(object, ...words, seconds * 1000));
    const found = diagnosePod(pod, events);
    expect(found === null ? undefined : found.cause.name).toBe(name);
  });

  test("is not blamed when the scheduler has another reason", () => {
    const { pod } = recording("too-big", { agoMs: 0 });
    pod.spec.volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    expect(diagnosePod(pod, [eventOn(data, ...full)]).code).toBe("INSUFFICIENT_RESOURCES");
  });
});

// The recorder marks an event so once an object has had ten like it in ten minutes.
test.for([
  "policy-daemonset",
  "policy-job",
  "policy-statefulset",
  "job-over-quota",
  "failed-hook",
  "never-live",
  "never-ready",
  "missing-volume",
  "no-class",
  "no-sandbox",
])("events that were combined say the same as single ones: %s", async (name) => {
  const combine = ({ events }) => {
    for (const event of events) event.message = `(combined from similar events): ${event.message}`;
  };
  const [single, combined] = [await replay(name, 20 * MINUTE), await replay(name, 20 * MINUTE, combine)];
  const messages = (failure) => (failure ? [failure.message, ...messages(failure.cause)] : []);
  const expected = messages((await single.why()).error);
  expect(expected).not.toEqual([]);
  expect(messages((await combined.why()).error)).toEqual(expected);
  expect(messages(diagnosePod(combined.pod ?? {}, combined.events))).toEqual(
    messages(diagnosePod(single.pod ?? {}, single.events)),
  );
});

describe("a failure from before the wait", () => {
  test.for([
    "missing-image",
    "never-pull",
    "crash-loop",
    "out-of-memory",
    "missing-volume",
    "policy-deployment",
    "policy-job",
  ])("does not end it while the cluster has yet to try again: %s", async (name) => {
    const { impatiently, why } = await replay(name, 2000);
    expect(await impatiently()).toMatchObject({
      name: (await why()).error.name,
      details: { timedOut: true },
    });
  });

  test("ends it as soon as it happens again", async () => {
    const { api, pod, start } = await replay("missing-image", 2000);
    const wait = start();
    await wait.seen(/ErrImagePull is from before this wait/);
    api.put(
      eventOn(pod, "Failed", `Failed to pull image "${pod.spec.containers[0].image}": not found`, -1000),
    );
    expect((await wait.result).error).toMatchObject({ cause: { name: "ImageNotFound" } });
  });

  test("ends it once the next try is overdue, as when events are not to be had", async () => {
    fakeClock("Date");
    const { start } = await replay("missing-image", 2000, ({ objects }) => void objects.splice(1));
    const wait = start();
    await wait.seen(/from before this wait/);
    vi.advanceTimersByTime(150_000);
    expect((await wait.result).error.details).not.toHaveProperty("timedOut");
  });

  test("ends it at once if nothing will try again", async () => {
    expect((await (await replay("failed-task", 2000)).impatiently()).details).not.toHaveProperty("timedOut");
  });

  test("does not end it during a long pull", async () => {
    const { impatiently } = await replay("pull-unavailable", 60 * MINUTE, ({ pod }) => [
      eventOn(pod, "Pulling", "Pulling image", 50 * MINUTE),
    ]);
    expect((await impatiently()).details.timedOut).toBe(true);
  });
});

describe("a Deployment that was past its progress deadline before the wait", () => {
  const overdue = (runAgoMs) =>
    replay("no-progress", 5 * MINUTE, ({ workload, pod }) => {
      const unready = recording("never-ready", { agoMs: runAgoMs }).pod;
      Object.assign(pod, { spec: unready.spec, status: unready.status });
      workload.spec.progressDeadlineSeconds = 600;
    });

  test("has only the grace period while the same runs are still not ready", async () => {
    const error = await (await overdue(20 * MINUTE)).impatiently();
    expect(error).toMatchObject({ name: "ProbeFailed", details: { reason: "ProgressDeadlineExceeded" } });
    expect(error.details).not.toHaveProperty("timedOut");
  });

  test("has that time again for a run that began since", async () => {
    expect((await (await overdue(MINUTE)).impatiently()).details.timedOut).toBe(true);
  });
});

describe("a run that was stopped", () => {
  const stoppedWith = (exitCode, ...said) => {
    const { pod } = recording("renewed", { agoMs: 0 });
    const [status] = pod.status.containerStatuses;
    status.state.running.startedAt = ago(1000);
    status.lastState.terminated = { exitCode, startedAt: ago(MINUTE), finishedAt: ago(2000) };
    return diagnosePod(
      pod,
      said.map((words) => eventOn(pod, ...words, 3000)),
    )?.name;
  };

  test.for([
    [0, [], undefined],
    [143, [], undefined],
    [137, [["Killing", "Container app resize requires restart"]], undefined],
    [137, [], "CrashLoopBackOff"],
    [0, [["BackOff", "Back-off restarting failed container"]], "CrashLoopBackOff"],
    [0, [["Killing", "Container app failed liveness probe, will be restarted"]], "ProbeFailed"],
  ])("with code %i after %j is %s", ([code, said, name]) => {
    expect(stoppedWith(code, ...said)).toBe(name);
  });

  test("is one of a series if the kubelet paused after it, though no event says so", () => {
    const { pod } = recording("renewed", { agoMs: 0 });
    Object.assign(pod.status.containerStatuses[0], {
      restartCount: 4,
      state: { running: { startedAt: ago(1000) } },
      lastState: { terminated: { exitCode: 0, startedAt: ago(2 * MINUTE), finishedAt: ago(MINUTE) } },
    });
    expect(diagnosePod(pod).message).toMatch(/exited with code 0, but is meant to keep running/);
  });

  test("is blamed on the probe that had it killed, whatever the container is called", () => {
    const { pod, events } = recording("never-live");
    for (const event of events)
      event.message = event.message.replace("Container app", "Container startup-api");
    expect(diagnosePod(pod, events).message).toMatch(/^Liveness probe failed/);
  });

  test("does not make a wait outlast it", async () => {
    const { start } = await replay("renewed", 0, ({ pod }) => {
      pod.status.containerStatuses[0].lastState.terminated.startedAt = ago(5 * MINUTE);
    });
    expect((await start({ settleMs: 1, timeoutMs: 20_000 }).result).error).toBeNull();
  });

  test.for([0, 137])("is no failure of a sidecar that exits %i after the work is done", (exitCode) => {
    const { pod } = recording("good-task-with-native-sidecar");
    pod.status.phase = "Running";
    pod.status.initContainerStatuses[0].state = { terminated: { exitCode } };
    expect(diagnosePod(pod)).toBeNull();
  });

  test("is not a task's end while a rule restarts all of the pod's containers", async () => {
    const { impatiently } = await replay("failed-task", 0, ({ pod }) => {
      pod.status.phase = "Pending";
      pod.status.conditions.push({ type: "AllContainersRestarting", status: "True" });
    });
    expect((await impatiently()).name).toBe("Timeout");
  });

  test.for([
    ["good-ruled-task", 42, "CrashLoopBackOff"],
    ["unruled-exit", 0, "Timeout"],
  ])("is not the end of %s, whose rule restarts it after code %i", async ([name, exitCode, ending]) => {
    const { impatiently } = await replay(name, undefined, ({ pod }) => {
      pod.status.phase = "Running";
      Object.assign(pod.status.containerStatuses[0], {
        restartCount: 0,
        state: { terminated: { exitCode } },
        lastState: {},
      });
    });
    expect(await impatiently()).toMatchObject({ name: ending, details: { timedOut: true } });
  });
});

test("a Job is not blamed for a readiness probe, or said to wait for a sidecar that has started", async () => {
  const { why } = await replay("job-deadline", MINUTE, (recorded) => {
    const { pod } = recording("never-ready", { agoMs: MINUTE });
    recorded.workload.status = { active: 1 };
    pod.metadata.ownerReferences = [{ uid: recorded.workload.metadata.uid, controller: true }];
    recorded.objects.splice(1);
    return [pod];
  });
  expect((await why()).error).toBeNull();
  const pulling = await replay("sidecar-never-starts", 0, ({ pod }) => {
    pod.status.initContainerStatuses[0].started = true;
  });
  expect((await pulling.why()).pending).toEqual([expect.stringContaining("starting on node")]);
});

test("a wait tells of a pod that holds it up once that is stuck terminating, and blames it at the deadline", async () => {
  fakeClock("Date");
  const wait = (await replay("held-pod", 0)).start({ graceMs: 0, timeoutMs: MINUTE });
  await wait.seen(/waiting for pod held-0 to terminate/);
  vi.advanceTimersByTime(31_000);
  await wait.seen(/StuckTerminating/);
  vi.advanceTimersByTime(29_001);
  expect((await wait.result).error).toMatchObject({
    name: "StuckTerminating",
    details: { pod: "held-0", timedOut: true },
  });
});

describe("a deleted pod that is still there", () => {
  const deleted = (dueAgoMs) =>
    replay("good-pod", 10 * MINUTE, ({ pod }) => {
      Object.assign(pod.metadata, { deletionTimestamp: ago(dueAgoMs), deletionGracePeriodSeconds: 30 });
    });

  test("is not held against its node within its grace period", async () => {
    const { why, impatiently } = await deleted(-20_000);
    expect((await why({})).pending).toEqual([
      expect.stringMatching(/waiting for pod good-pod to terminate$/),
    ]);
    expect(await impatiently()).not.toHaveProperty("suppressed");
  });

  test("ends a wait on it with what holds it, once that is overdue", async () => {
    expect(await (await deleted(MINUTE)).impatiently()).toMatchObject({
      name: "PodDeleted",
      suppressed: [{ name: "StuckTerminating", fault: "infrastructure" }],
    });
  });
});

describe("why", () => {
  const unscheduled = ({ workload, pod }) => {
    workload.status.conditions = [];
    delete pod.spec.schedulingGates;
    pod.spec.schedulerName = "nonesuch";
    pod.status = { phase: "Pending" };
  };
  const unobserved = ({ workload }) => void workload.metadata.generation++;
  const onDeadNode = ({ pod }) =>
    void Object.assign(pod.metadata, {
      deletionTimestamp: pod.metadata.creationTimestamp,
      deletionGracePeriodSeconds: 30,
    });
  const initialising = ({ pod }) => void delete pod.spec.initContainers[0].startupProbe;

  test.for([
    [
      "gate-closed",
      undefined,
      "ReadinessGatesNotReady",
      /"example.com\/in-service" has not passed: nothing has set it/,
    ],
    ["held-pod", undefined, "StuckTerminating", /held by the finalizer example.com\/hold/],
    ["no-progress", unscheduled, "PodStuck", /still not scheduled/],
    ["good-statefulset", unobserved, "RolloutBlocked", /controller has not acted/],
    ["sidecar-never-starts", initialising, "PodStuck", /still running init container "proxy"/],
  ])("lists %s as pending at first, and later as stuck", async ([name, edit, stuck, message]) => {
    const early = await replay(name, -MINUTE, edit);
    const late = await replay(name, 11 * MINUTE, edit);
    for (const scope of [early.target, {}]) {
      expect(await early.why(scope)).toMatchObject({ error: null, pending: [expect.any(String)] });
      expect((await late.why(scope)).causes).toMatchObject([
        { name: stuck, message: expect.stringMatching(message) },
      ]);
    }
  });

  test.for(["good-pod", "good-deployment", "good-job"])(
    "sees a pod of %s that its node does not stop",
    async (name) => {
      const { why, target } = await replay(name, MINUTE, onDeadNode);
      for (const scope of [target, {}]) {
        expect((await why(scope)).causes).toMatchObject([
          {
            name: "StuckTerminating",
            message: 'the pod was deleted, but node "lab-node" has not stopped it',
            fault: "infrastructure",
          },
        ]);
      }
    },
  );

  test("sees a workload and a namespace that will not go", async () => {
    const deleted = { deletionTimestamp: ago(10 * MINUTE), finalizers: ["example.com/hold"] };
    const { why } = await replay("good-deployment", 0, ({ workload }) => {
      Object.assign(workload.metadata, deleted);
      const conditions = [
        { type: "NamespaceContentRemaining", status: "True", message: "widgets has 1 resource instances" },
      ];
      return [
        {
          kind: "Namespace",
          metadata: { name: "default", uid: "default", ...deleted },
          status: { conditions },
        },
      ];
    });
    for (const scope of [{}, { namespace: "default" }]) {
      expect((await why(scope)).causes.map(({ message }) => message)).toEqual([
        "the namespace was deleted, but it is not empty yet: widgets has 1 resource instances",
        "the deployment was deleted, but it is held by the finalizer example.com/hold",
      ]);
    }
  });
});
