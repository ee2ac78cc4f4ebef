import { refuse } from "@failform/test-support/api-server";
import { recording } from "@failform/test-support/recordings";
import { describe, expect, test, vi } from "vitest";
import { waitFor } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import { fakeClock, waitSkipping } from "./support/clock.js";
import { expectEnding, startWait } from "./support/expect-ending.js";
import { registrySituations, ruleSituations, situations } from "./support/situations.js";

const soon = { timeout: 30_000, interval: 10 };

/** A recorded situation on a stand-in server. `edit` may change it first. */
async function replay(name, edit) {
  const recorded = recording(name);
  edit?.(recorded);
  const api = await startConnected(recorded);
  const errorOf = async (options) => (await waitSkipping(api.cluster, recorded.target, options)).error;
  return { ...recorded, api, errorOf, start: (options) => startWait(api.cluster, recorded.target, options) };
}

const withStatusOf = (pod, name) => ({ ...pod, status: recording(name).pod.status });
const justStarted = ({ pod }) => {
  pod.status.containerStatuses[0].state = { waiting: { reason: "ContainerCreating" } };
};

test.for(Object.entries({ ...situations, ...registrySituations, ...ruleSituations }))(
  "knows the recording of %s",
  async ([name, situation]) => {
    const { api, target } = await replay(name);
    await expectEnding(api.cluster, target, situation, waitSkipping);
  },
);

describe("time", () => {
  test("a problem that clears is forgotten, and gets a new grace period if it returns", async () => {
    fakeClock();
    const { api, pod, start } = await replay("pull-unavailable");
    const wait = start({ graceMs: 8000 });
    await wait.seen(/ErrImagePull.*503/);
    vi.advanceTimersByTime(7000);
    api.put(withStatusOf(pod, "good-pod"));
    await wait.seen(/ErrImagePull has cleared/);
    api.put(withStatusOf(pod, "pull-rate-limited"));
    await wait.seen(/429/);
    vi.advanceTimersByTime(7000);
    api.put(withStatusOf(pod, "good-task"));
    expect((await wait.result).error).toBeNull();
  });

  test("the grace period runs on while a pull fails in new ways", async () => {
    fakeClock();
    const { api, pod, start } = await replay("pull-unavailable");
    const wait = start({ graceMs: 8000 });
    await wait.seen(/503/);
    vi.advanceTimersByTime(7000);
    api.put(withStatusOf(pod, "pull-rate-limited"));
    await wait.seen(/429/);
    vi.advanceTimersByTime(1001);
    expect((await wait.result).error.cause.name).toBe("RegistryRateLimited");
  });

  test("with no problem, the deadline says what was awaited and its last state", async () => {
    const { errorOf } = await replay("job-missing-image", justStarted);
    const error = await errorOf({ timeoutMs: 500 });
    expect(error).toMatchObject({ name: "Timeout", phase: "wait", details: { timedOut: true } });
    expect(error.message).toMatch(
      /^gave up on job\/job-missing-image after 0.5 s: 0 of 1 completed; pod \S+ is starting on node/,
    );
  });

  test("a rollout that has not settled by the deadline has not succeeded", async () => {
    const { errorOf } = await replay("good-deployment");
    expect((await errorOf({ timeoutMs: 200, settleMs: 60_000 })).message).toContain("had not stayed up");
  });

  test("a silent watch cannot make a rollout succeed", async () => {
    fakeClock();
    const { api, pod, start } = await replay("good-deployment");
    api.intercept = ({ query }, response) => query.watch && !response.flushHeaders();
    const wait = start({ settleMs: 3000 });
    await wait.seen(/2 of 2/);
    api.put(withStatusOf(pod, "out-of-memory"));
    vi.advanceTimersByTime(3001);
    expect((await wait.result).error.name).toBe("OOMKilled");
  });

  test("a signal ends the wait with its reason, and closes the watches", async () => {
    const { api, start } = await replay("too-big");
    const stop = new AbortController();
    const wait = start({ signal: stop.signal, timeoutMs: Infinity });
    await wait.seen(/FailedScheduling.*\(3 pods\)/);
    stop.abort(new Error("enough"));
    await expect(wait.result).rejects.toThrow("enough");
    await vi.waitFor(() => expect(api.watches.size).toBe(0), soon);
  });
});

describe("a crash", () => {
  test("is given its restarts", async () => {
    const { errorOf } = await replay("crash-loop");
    expect(await errorOf({ maxRestarts: 3, timeoutMs: 300 })).toMatchObject({
      name: "CrashLoopBackOff",
      details: { timedOut: true },
    });
  });

  test("is explained from the run that crashed, though the container has restarted since", async () => {
    const { errorOf } = await replay("failed-task", ({ logs }) => {
      logs["failed-task/app/previous"] = logs["failed-task/app"];
      logs["failed-task/app"] = "2099-01-01T00:00:00.000000000Z error: of a later run\n";
    });
    expect((await errorOf()).cause.name).toBe("KeyError");
  });

  test("does not take the kubelet's apology for its log", async () => {
    const { errorOf } = await replay("failed-task", ({ logs }) => {
      logs["failed-task/app"] = "unable to retrieve container logs for containerd://1234";
    });
    expect(await errorOf()).toMatchObject({ name: "ContainerFailed", cause: null });
  });

  test("is explained from a log that has no timestamps", async () => {
    const { errorOf } = await replay("failed-task", ({ logs }) => {
      logs["failed-task/app"] = logs["failed-task/app"].replace(/^\S+ /gm, "");
    });
    expect((await errorOf()).cause.name).toBe("KeyError");
  });

  test("never shows a secret that it printed", async () => {
    const { api, target } = await replay("crash-loop", ({ logs }) => {
      for (const key of Object.keys(logs))
        logs[key] = logs[key].replace("KeyError: PORT", "KeyError: s3cr3t-value");
    });
    const progress = [];
    const { error } = await waitSkipping(api.cluster, target, {
      secrets: ["s3cr3t-value"],
      maxRestarts: 9,
      timeoutMs: 2000,
      onProgress: (step) => progress.push(step),
    });
    expect(error.cause.message).toBe("***");
    expect(JSON.stringify([error, progress])).not.toContain("s3cr3t");
  });

  test("of fifty pods is one cause with a count, and costs a few logs", async () => {
    const { api, errorOf } = await replay("crash-loop", ({ objects, pod }) => {
      for (let index = 1; index < 50; index++) {
        objects.push({ ...pod, metadata: { ...pod.metadata, name: `copy-${index}`, uid: `copy-${index}` } });
      }
    });
    api.intercept = (call) =>
      void Object.assign(call, call.log && { name: recording("crash-loop").pod.metadata.name });
    const error = await errorOf();
    expect(error).toMatchObject({ details: { count: 50 }, cause: { name: "KeyError" } });
    expect(error.suppressed).toBeUndefined();
    expect(api.calls.filter(({ log }) => log).length).toBeLessThanOrEqual(6);
  });
});

describe("a Job", () => {
  const unfinished = ({ workload }) => {
    workload.status = { active: 1 };
  };
  const withSidecar = (recorded) => {
    unfinished(recorded);
    for (const pod of recorded.objects.filter(({ kind }) => kind === "Pod")) {
      pod.spec.containers.push({ name: "proxy" });
      pod.status.phase = "Running";
    }
  };

  test.for(["job-gives-up", "job-out-of-memory"])("keeps its retries in %s", async (name) => {
    const { errorOf } = await replay(name, unfinished);
    expect((await errorOf({ timeoutMs: 200, graceMs: 0, maxRestarts: 0 })).details.timedOut).toBe(true);
  });

  test("is not held open by an injected sidecar", async () => {
    expect(await (await replay("good-job", withSidecar)).errorOf()).toBeNull();
    expect(await (await replay("job-gives-up", withSidecar)).errorOf({ graceMs: 0 })).toMatchObject({
      name: "ContainerFailed",
    });
  });

  test("whose pods are gone has only its own reason", async () => {
    const { errorOf } = await replay("job-gives-up", ({ objects }) => objects.splice(1));
    expect(await errorOf()).toMatchObject({ name: "JobFailed", code: "BackoffLimitExceeded" });
  });
});

describe("a rollout", () => {
  test("does not blame the ReplicaSet of an earlier template", async () => {
    const { errorOf } = await replay("revised-deployment", ({ workload }) => {
      workload.spec.template.spec.containers[0].image = "localhost:5000/busybox:next";
    });
    expect((await errorOf({ timeoutMs: 200 })).name).toBe("Timeout");
  });

  test("judges nothing until the controller has seen the change", async () => {
    const { errorOf } = await replay("good-deployment", ({ workload }) => workload.metadata.generation++);
    expect((await errorOf({ timeoutMs: 200, settleMs: 0 })).message).toContain("has yet to see the change");
  });

  test("blames an eviction only at the deadline", async () => {
    const { errorOf } = await replay("bad-reference", ({ pod }) =>
      Object.assign(pod, withStatusOf(pod, "fills-disk")),
    );
    expect(await errorOf({ timeoutMs: 200, graceMs: 0 })).toMatchObject({
      name: "Evicted",
      details: { timedOut: true },
    });
  });

  test("leaves a StatefulSet's pods below the partition at their revision", async () => {
    const partitioned = (partition) => (recorded) => {
      recorded.workload.spec.updateStrategy.rollingUpdate.partition = partition;
      recorded.pod.metadata.labels["controller-revision-hash"] = "earlier";
    };
    expect(await (await replay("good-statefulset", partitioned(1))).errorOf({ settleMs: 0 })).toBeNull();
    expect(
      (await (await replay("good-statefulset", partitioned(0))).errorOf({ settleMs: 0, timeoutMs: 200 }))
        .name,
    ).toBe("Timeout");
  });

  test("asks for its pods with the whole selector", async () => {
    const { api, errorOf } = await replay("good-deployment", ({ workload }) => {
      workload.spec.selector.matchExpressions = [
        { key: "tier", operator: "NotIn", values: ["a", "b"] },
        { key: "old", operator: "DoesNotExist" },
      ];
    });
    await errorOf({ settleMs: 0 });
    expect(api.calls.find(({ resource }) => resource === "pods").query.labelSelector).toBe(
      "app=good-deployment,tier notin (a,b),!old",
    );
  });
});

describe("a task", () => {
  test("can be judged by a container that is named", async () => {
    const { api, target } = await replay("good-task-with-sidecars");
    expect(await waitFor(api.cluster, { ...target, container: "logger" })).toMatchObject({
      exit: { code: 9 },
    });
    expect((await waitFor(api.cluster, { ...target, container: "loger" })).error.hint).toContain(
      "istio-proxy, app, logger",
    );
  });

  test("whose status gives only its phase is judged by that", async () => {
    const inPhase = (phase) => replay("good-task", ({ pod }) => Object.assign(pod, { status: { phase } }));
    expect(await (await inPhase("Succeeded")).errorOf()).toBeNull();
    expect((await (await inPhase("Failed")).errorOf()).name).toBe("PodFailed");
  });

  test("that vanishes before the watch begins was deleted", async () => {
    const { api, pod, errorOf } = await replay("missing-image", justStarted);
    api.intercept = ({ name }) => void (name || api.remove(pod));
    expect((await errorOf()).name).toBe("PodDeleted");
  });

  test("is not taken for deleted by a shared watch that has yet to show it", async () => {
    const { api, pod, start } = await replay("missing-image", justStarted);
    const named = (name) => ({ ...pod, metadata: { ...pod.metadata, name, uid: name } });
    api.intercept = ({ query }, response) => query.watch && !response.flushHeaders();
    const stop = new AbortController();
    api.put(named("second"));
    const waits = [
      start({ signal: stop.signal }),
      startWait(api.cluster, { kind: "Pod", name: "second" }, { signal: stop.signal }),
    ];
    await Promise.all(waits.map((wait) => wait.seen(/starting/)));
    api.put(named("third"));
    expect((await waitFor(api.cluster, { kind: "Pod", name: "third" }, { timeoutMs: 200 })).error.name).toBe(
      "Timeout",
    );
    stop.abort();
    await Promise.allSettled(waits.map(({ result }) => result));
  });
});

describe("the server", () => {
  test("that is away at the deadline is the reason, unless the pod had one", async () => {
    for (const [edit, name] of [
      [justStarted, "ClusterUnreachable"],
      [undefined, "ErrImagePull"],
    ]) {
      fakeClock();
      const { api, start } = await replay("pull-refused", edit);
      const wait = start({ timeoutMs: 10_000 });
      await wait.seen(/starting/);
      api.stop();
      await wait.seen(/ClusterUnreachable/);
      vi.advanceTimersByTime(10_001);
      expect((await wait.result).error).toMatchObject({ name, details: { timedOut: true } });
    }
  });

  /** A wait whose server is restarted by `restart`, and then denies everything. */
  async function deniedAfter(restart, status) {
    fakeClock();
    const replayed = await replay("missing-image", justStarted);
    const { api } = replayed;
    const wait = replayed.start();
    await vi.waitUntil(() => api.watches.size === 2, soon);
    api.intercept = (_, response) => refuse(response, status, "", "it cannot list resource pods");
    restart(api);
    return { ...replayed, wait };
  }
  /** Lets the time pass that the watches pause for, until `promise` settles. */
  async function passing(promise) {
    const timer = setInterval(() => vi.advanceTimersByTime(200), 2);
    return promise.finally(() => clearInterval(timer));
  }

  test.for([401, 403])(
    "may answer %i for a moment after it restarts, which is not put down to rights",
    async (status) => {
      const { api, pod, wait } = await deniedAfter((api) => api.dropConnections(), status);
      await passing(wait.seen(/may still be starting/));
      api.intercept = () => false;
      api.put(withStatusOf(pod, "good-task"));
      expect((await passing(wait.result)).error).toBeNull();
      expect(JSON.stringify(wait.progress)).not.toMatch(/Forbidden|Unauthorized|RBAC/);
    },
  );

  test("that goes on denying after it restarts is believed in the end", async () => {
    const { wait } = await deniedAfter((api) => api.dropConnections(), 403);
    const startedAt = performance.now();
    const { error } = await passing(wait.result);
    expect([error.name, error.details.timedOut]).toEqual(["Forbidden", undefined]);
    expect(performance.now() - startedAt).toBeGreaterThanOrEqual(15_000);
  });

  test("that was never away is believed at once", async () => {
    const endWatches = ({ watches }) => [...watches].map(({ response }) => response.end());
    const { wait } = await deniedAfter(endWatches, 403);
    expect((await passing(wait.result)).error.name).toBe("Forbidden");
    expect(JSON.stringify(wait.progress)).not.toContain("ClusterUnreachable");
  });

  test("that an earlier call found away may deny a new wait's watches for a moment", async () => {
    fakeClock();
    const { api, pod, start } = await replay("missing-image", justStarted);
    api.intercept = (_, response) => refuse(response, 503);
    await expect(api.cluster.list({ apiVersion: "v1", kind: "Pod" })).rejects.toThrow();
    api.intercept = ({ name }, response) => !name && refuse(response, 403, "Forbidden");
    const wait = start();
    await wait.seen(/may still be starting/);
    api.intercept = () => false;
    api.put(withStatusOf(pod, "good-task"));
    expect((await passing(wait.result)).error).toBeNull();
  });

  test("that throttles the first read is waited for until the deadline", async () => {
    fakeClock();
    const { api, start } = await replay("good-task");
    api.intercept = (_, response) =>
      api.calls.length === 1 && refuse(response.setHeader("retry-after", "45"), 429, "TooManyRequests");
    const { result } = start();
    await vi.waitUntil(() => vi.advanceTimersByTime(5000) && api.calls.length > 1, soon);
    expect((await result).error).toBeNull();
  });

  test("is not polled", async () => {
    const { api, pod, start } = await replay("missing-image", justStarted);
    const wait = start();
    await vi.waitUntil(() => api.watches.size === 2, soon);
    const before = api.calls.length;
    api.put(withStatusOf(pod, "good-task"));
    await wait.result;
    expect([before, api.calls.length]).toEqual([5, 5]);
  });
});

test.for([
  [{ kind: "Pod", name: "nonesuch" }, {}, 'pod/nonesuch was not found in namespace "default"'],
  [{ kind: "Service", name: "web" }, {}, 'the kind "Service" is not one of'],
  [{ kind: "Pod", name: "a/../b" }, {}, "cannot be the name of a Kubernetes object"],
  [{ kind: "Pod" }, {}, "needs a name"],
  [{ kind: "Pod", name: "web" }, { timeoutMs: Number.NaN }, "timeoutMs must be a number"],
])("%j with %j is refused by name", async ([target, options, message]) => {
  const { cluster } = await startConnected();
  const { error } = await waitFor(cluster, target, options);
  expect(error).toMatchObject({ message: expect.stringContaining(message), fault: "user" });
  expect(error.stack).toBeUndefined();
});
