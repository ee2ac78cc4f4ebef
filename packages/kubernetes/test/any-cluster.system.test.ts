// Runs on the lab, or with FAILFORM_TEST_KUBECONFIG and FAILFORM_TEST_IMAGE (a busybox) on your own cluster.

import { startCluster } from "@failform/test-support/cluster";
import { afterAll, describe, expect, test, vi } from "vitest";
import { waitFor, why } from "../src/index.js";
import { expectAtDeadline, startWait, waitUntil } from "./support/expect-ending.js";
import { situations, untilStopped } from "./support/situations.js";
import { openStage } from "./support/stage.js";

const { FAILFORM_TEST_KUBECONFIG, FAILFORM_TEST_IMAGE } = process.env;
const patiently = { timeout: 120_000, interval: 200 };
const lab = FAILFORM_TEST_KUBECONFIG ? undefined : await startCluster();
const stage = await (lab
  ? openStage(lab.kubeconfig)
  : openStage(FAILFORM_TEST_KUBECONFIG, FAILFORM_TEST_IMAGE));
const { cluster, m } = stage;
afterAll(() => (lab ? lab.stop() : stage.clear()));

const errorOf = async (target, options) =>
  (await waitFor(cluster, target, { settleMs: 200, timeoutMs: 200_000, ...options })).error;
const podsOf = ({ name, namespace }) =>
  cluster.list({ apiVersion: "v1", kind: "Pod", namespace }, { labelSelector: `app=${name}` });

describe.concurrent("a wait", () => {
  test.for(Object.keys(situations))("knows %s", (name) => stage.provoke(name, situations[name]));

  test("gives the registry's words for a pod that is already backing off", async () => {
    const target = await stage.apply(m.task("backing-off", { image: m.missing }));
    const waiting = async () => (await cluster.get(target)).status.containerStatuses?.[0].state.waiting;
    await vi.waitUntil(
      async () =>
        (await waiting())?.reason === "ImagePullBackOff" && (await waiting()).message.includes("not found"),
      patiently,
    );
    await stage.record("backing-off", target);
    expect(await errorOf(target)).toMatchObject({ name: "ErrImagePull", cause: { name: "ImageNotFound" } });
    await cluster.delete(target);
  });

  test("succeeds when a missing Secret appears within the grace period", async () => {
    const wait = startWait(
      cluster,
      await stage.apply(
        m.task("late-secret", { ...m.sh("sleep 3"), envFrom: [{ secretRef: { name: "late" } }] }),
      ),
    );
    await wait.seen(/CreateContainerConfigError: secret "late" not found/);
    await stage.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "late" } });
    expect(await wait.result).toEqual({ error: null, exit: { code: 0 } });
  });

  test("does not take a pod that is ready for a moment as rolled out", async () => {
    const target = await stage.apply(m.deployment("flicker", m.sh("sleep 3; exit 1")));
    expect(await errorOf(target, { settleMs: 30_000, maxRestarts: 1 })).toMatchObject({
      name: "CrashLoopBackOff",
    });
    await cluster.delete(target);
  });

  test("lets a container that crashes once come up", async () => {
    const fields = m.twoRuns("exit 1", "exec sleep 3600");
    const target = await stage.apply(m.deployment("second-try", fields));
    expect(await errorOf(target, { settleMs: 5000 })).toBeNull();
    await vi.waitFor(
      async () => expect((await podsOf(target))[0].status.containerStatuses[0].restartCount).toBe(1),
      patiently,
    );
  });

  test.for(["deployment", "daemonSet"])("blames only the current revision of a %s", async (kind) => {
    const name = `revised-${kind.toLowerCase()}`;
    const target = await stage.apply(m[kind](name));
    expect(await errorOf(target)).toBeNull();
    await stage.apply(m[kind](name, { image: m.missing }));
    expect(await errorOf(target)).toMatchObject({ name: "ErrImagePull" });
    await stage.record(name, target);
    await stage.apply(m[kind](name));
    expect(await errorOf(target)).toBeNull();
  });

  test("does not blame old pods that a Recreate deployment is still stopping", async () => {
    const recreate = { strategy: { type: "Recreate" } };
    const target = await stage.apply(m.deployment("recreated", { image: m.missing }, recreate));
    expect(await errorOf(target)).toMatchObject({ name: "ErrImagePull" });
    await stage.apply(m.deployment("recreated", {}, recreate));
    expect(await errorOf(target)).toBeNull();
  });

  test("says that a broken old pod holds a StatefulSet back, without blaming its fault", async () => {
    const target = await stage.apply(m.statefulSet("stuck", { image: m.missing }));
    expect(await errorOf(target)).toMatchObject({ name: "ErrImagePull" });
    await stage.apply(m.statefulSet("stuck"));
    const wait = startWait(cluster, target, { settleMs: 200 });
    await wait.seen(/old pod stuck-0 is not ready/);
    expect((await why(cluster, target)).error).toMatchObject({ name: "RolloutBlocked" });
    await cluster.delete({ ...target, apiVersion: "v1", kind: "Pod", name: "stuck-0" });
    expect((await wait.result).error).toBeNull();
    expect(wait.progress.filter(({ problem }) => problem)).toEqual([]);
  });

  test("does not blame a refusal of the template before", async () => {
    const namespace = await stage.namespace({ labels: { "pod-security.kubernetes.io/enforce": "baseline" } });
    const target = await stage.apply(
      m.statefulSet("reformed", { securityContext: { privileged: true } }, { replicas: 2 }),
      namespace,
    );
    expect(await errorOf(target)).toMatchObject({ name: "FailedCreate" });
    await stage.apply(m.statefulSet("reformed", {}, { replicas: 2 }), namespace);
    expect(await errorOf(target)).toBeNull();
  });

  test("does not blame an earlier pod of the same name", async () => {
    const target = await stage.apply(situations["missing-volume"].make(m, "namesake"));
    await waitUntil(cluster, target, /FailedMount/);
    await cluster.delete(target, { gracePeriodSeconds: 0 });
    await stage.apply(m.task("namesake", m.sh("true")));
    expect(await errorOf(target, { graceMs: 0 })).toBeNull();
  });

  test.for([
    ["PodDeleted", (target) => cluster.delete(target, { gracePeriodSeconds: 5 })],
    ["Evicted", (target) => cluster.evict(target)],
  ])("ends as %s, though the task then exits 0", async ([name, remove]) => {
    const target = await stage.apply(m.task(name.toLowerCase(), m.sh(untilStopped)));
    const wait = startWait(cluster, target);
    await wait.seen(/running/);
    await remove(target);
    expect((await wait.result).error).toMatchObject({ name });
  });

  test("tolerates a pod of a rollout being replaced", async () => {
    const target = await stage.apply(
      m.deployment("replaced", {
        readinessProbe: { exec: m.sh("true"), initialDelaySeconds: 5, periodSeconds: 2, timeoutSeconds: 20 },
      }),
    );
    const wait = startWait(cluster, target, { graceMs: 0, settleMs: 3000 });
    const [{ metadata }] = await vi.waitUntil(
      async () => (await podsOf(target)).length > 0 && podsOf(target),
      patiently,
    );
    await cluster.evict(metadata);
    expect((await wait.result).error).toBeNull();
  });

  test("names the readiness gate that it waits for, until that opens", async () => {
    const type = "example.com/in-service";
    const target = await stage.apply(
      m.deployment("gated", { spec: { readinessGates: [{ conditionType: type }] } }),
    );
    const wait = startWait(cluster, target, { graceMs: 0, settleMs: 200 });
    await wait.seen(/waiting for readiness gate "example.com\/in-service"/);
    await stage.record("gate-closed", target);
    await expectAtDeadline((timeoutMs) => errorOf(target, { timeoutMs }), { name: "ReadinessGatesNotReady" });
    const [{ metadata }] = await podsOf(target);
    await cluster.patch(
      { apiVersion: "v1", kind: "Pod", ...metadata, subresource: "status" },
      { status: { conditions: [{ type, status: "True" }] } },
      { type: "strategic" },
    );
    expect((await wait.result).error).toBeNull();
  });

  test("does not take a clean exit on SIGTERM for a crash", async () => {
    const target = await stage.apply(m.pod("renewed", m.sh(untilStopped)));
    expect(await errorOf(target, { settleMs: 2000 })).toBeNull();
    const stop = new AbortController();
    const wait = startWait(cluster, target, { settleMs: 3_600_000, signal: stop.signal });
    await wait.seen(/ready/);
    // A new image has the kubelet stop the container, even if it is the same one by its digest.
    const { imageID } = (await cluster.get(target)).status.containerStatuses[0];
    await cluster.patch(target, [{ op: "replace", path: "/spec/containers/0/image", value: imageID }], {
      type: "json",
    });
    await vi.waitUntil(async () => {
      const [{ restartCount, ready }] = (await cluster.get(target)).status.containerStatuses;
      return restartCount === 1 && ready;
    }, patiently);
    await stage.record("renewed", target);
    expect((await why(cluster, target)).error).toBeNull();
    stop.abort();
    await expect(wait.result).rejects.toThrow();
    expect(wait.progress.filter(({ problem }) => problem)).toEqual([]);
  });

  test("names the finalizer that keeps a StatefulSet's old pod in the way", async () => {
    const target = await stage.apply(m.statefulSet("held", m.sh(untilStopped)));
    expect(await errorOf(target)).toBeNull();
    const pod = { ...target, apiVersion: "v1", kind: "Pod", name: "held-0" };
    await cluster.patch(pod, { metadata: { finalizers: ["example.com/hold"] } });
    await stage.apply(m.statefulSet("held"));
    await vi.waitUntil(
      async () => (await cluster.get(pod)).metadata.deletionGracePeriodSeconds === 0,
      patiently,
    );
    await stage.record("held-pod", target);
    await expectAtDeadline((timeoutMs) => errorOf(target, { timeoutMs, graceMs: 0 }), {
      name: "Timeout",
      message: expect.stringContaining(
        "pod held-0 to terminate (it is held by the finalizer example.com/hold)",
      ),
    });
    await cluster.patch(pod, { metadata: { finalizers: null } });
    expect(await errorOf(target)).toBeNull();
  });

  test("does not fail on a crash from before the fix", async () => {
    const settings = (mode) => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "mended" },
      data: { mode },
    });
    await stage.apply(settings("bad"));
    const fields = {
      ...m.sh("[ $mode = good ] && exec sleep 3600"),
      envFrom: [{ configMapRef: { name: "mended" } }],
    };
    const target = await stage.apply(m.deployment("mended", fields));
    expect(await errorOf(target, { settleMs: 60_000 })).toMatchObject({ name: "CrashLoopBackOff" });
    await stage.apply(settings("good"));
    expect(await errorOf(target)).toBeNull();
  });

  test("does not fail on a refusal from before the policy changed", async () => {
    const label = "pod-security.kubernetes.io/enforce";
    const name = await stage.namespace({ labels: { [label]: "restricted" } });
    const target = await stage.apply(m.deployment("admitted"), name);
    expect(await errorOf(target)).toMatchObject({ name: "FailedCreate" });
    expect(await errorOf(target)).toMatchObject({ name: "FailedCreate" });
    await cluster.patch(
      { apiVersion: "v1", kind: "Namespace", name },
      { metadata: { labels: { [label]: null } } },
    );
    expect(await errorOf(target)).toBeNull();
  });

  test("ends when the workload is deleted", async () => {
    const target = await stage.apply(m.job("withdrawn", {}, { suspend: true }));
    const wait = startWait(cluster, target);
    await wait.seen(/the job is suspended/);
    await cluster.delete(target);
    expect((await wait.result).error).toMatchObject({
      name: "WorkloadDeleted",
      message: "job/withdrawn was deleted",
    });
  });

  test("keeps the cause of a Job that deletes its pod as it gives up", async () => {
    const fields = {
      ...m.sh("echo 'error: no such table: users'; sleep 2; exit 1"),
      spec: { restartPolicy: "OnFailure" },
    };
    const error = await errorOf(await stage.apply(m.job("restarting", fields, { backoffLimit: 2 })), {
      maxRestarts: 0,
    });
    expect(error).toMatchObject({ name: "CrashLoopBackOff", details: { reason: "BackoffLimitExceeded" } });
    expect(error.cause.message).toContain("no such table");
  });
});

describe.concurrent("the API", () => {
  test("names what refused a pod", async () => {
    const pod = (namespace) => ({ ...m.task("direct"), metadata: { name: "direct", namespace } });
    await expect(cluster.create(pod(await stage.namespace({ quota: { pods: "0" } })))).rejects.toMatchObject({
      name: "FailedCreate",
      retryable: true,
      details: { status: 403 },
    });
    await expect(cluster.create({ ...pod(stage.home), spec: {} })).rejects.toMatchObject({
      name: "Invalid",
      retryable: false,
    });
  });

  test("creates, replaces, patches and deletes", async () => {
    const object = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "plain", namespace: stage.home, labels: { a: "b" } },
    };
    const ref = { ...object, ...object.metadata };
    const first = await cluster.create(object);
    await expect(cluster.create(object)).rejects.toMatchObject({ name: "AlreadyExists" });
    await cluster.replace({ ...first, data: { one: "один" } });
    await expect(cluster.replace({ ...first, data: {} })).rejects.toMatchObject({
      name: "Conflict",
      retryable: true,
    });
    await cluster.patch(ref, { data: { two: "2" } });
    expect((await cluster.patch(ref, [{ op: "remove", path: "/data/two" }], { type: "json" })).data).toEqual({
      one: "один",
    });
    await expect(cluster.delete(ref, { uid: "another" })).rejects.toMatchObject({ name: "Conflict" });
    await cluster.delete({ ...ref, name: undefined }, { labelSelector: "a=b" });
    expect([await cluster.get(ref), await cluster.delete(ref)]).toEqual([null, false]);
  });

  test("names the pod and the budget that block an eviction", async () => {
    const target = await stage.apply(m.deployment("guarded"));
    await errorOf(target);
    const spec = { minAvailable: 1, selector: { matchLabels: { app: "guarded" } } };
    await stage.apply({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "keep-one" },
      spec,
    });
    const [{ metadata }] = await podsOf(target);
    await expect(cluster.evict(metadata)).rejects.toMatchObject({
      name: "EvictionBlocked",
      message: expect.stringMatching(`${metadata.name}: .*keep-one`),
      details: { budget: "keep-one" },
    });
    await cluster.delete(target);
  });

  test("why groups a namespace's problems by cause", async () => {
    const namespace = await stage.namespace();
    await stage.apply(
      m.deployment("big", { resources: { requests: { cpu: "4000" } } }, { replicas: 50 }),
      namespace,
    );
    await stage.apply(m.task("lone", { resources: { requests: { cpu: "4000" } } }), namespace);
    await stage.apply(situations["failed-task"].make(m, "crash"), namespace);
    await stage.apply(m.deployment("fine"), namespace);
    await vi.waitFor(
      async () =>
        expect((await why(cluster, { namespace })).error).toMatchObject({
          name: "ProblemsFound",
          errors: [
            { name: "FailedScheduling", details: { count: 51 } },
            { name: "ContainerFailed", cause: { name: "KeyError" } },
          ],
        }),
      { ...patiently, interval: 2000 },
    );
  });
});
