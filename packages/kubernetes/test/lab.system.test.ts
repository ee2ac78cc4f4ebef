// What needs a cluster that may be broken on purpose: its registry, nodes, roles and API server.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { kubeconfigFor } from "@failform/test-support/api-server";
import { startCluster } from "@failform/test-support/cluster";
import { execa } from "execa";
import { afterAll, describe, expect, test, vi } from "vitest";
import { connect, waitFor, why } from "../src/index.js";
import { startWait, waitUntil } from "./support/expect-ending.js";
import { registrySituations, ruleSituations, situations } from "./support/situations.js";
import { openStage } from "./support/stage.js";
import { startTunnel } from "./support/tunnel.js";

const patiently = { timeout: 120_000, interval: 200 };
const node = { apiVersion: "v1", kind: "Node", name: "lab-node" };
const lab = await startCluster();
const registry = lab.run(
  [process.execPath, fileURLToPath(new URL("support/registry.mjs", import.meta.url))],
  { reject: false },
);
await once(registry.stdout, "data");
const stage = await openStage(lab.kubeconfig);
const { cluster, m } = stage;
afterAll(() => {
  registry.kill();
  return lab.stop();
});

async function connectAs(name, rules, server = lab.server) {
  const rbac = "rbac.authorization.k8s.io";
  await stage.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } });
  await stage.apply({ apiVersion: `${rbac}/v1`, kind: "Role", metadata: { name }, rules });
  await stage.apply({
    apiVersion: `${rbac}/v1`,
    kind: "RoleBinding",
    metadata: { name },
    roleRef: { apiGroup: rbac, kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: stage.home }],
  });
  const token = await lab.kubectl(["create", "token", name, "-n", stage.home]);
  return connect({ server, token, caFile: lab.caFile });
}

/** Writes an event, as an autoscaler or a provisioner would. */
async function announce(target, reason, message, type = "Normal") {
  const { uid } = (await cluster.get(target)).metadata;
  await cluster.create({
    apiVersion: "v1",
    kind: "Event",
    metadata: { generateName: `${target.name}.`, namespace: target.namespace },
    involvedObject: { ...target, uid },
    lastTimestamp: new Date().toISOString(),
    type,
    reason,
    message,
  });
}

const readAll = (...resources) => [{ apiGroups: ["", "apps"], resources, verbs: ["get", "list", "watch"] }];
const gated = (name, script) =>
  m.task(name, { ...m.sh(script), spec: { schedulingGates: [{ name: "example.com/hold" }] } });
const release = (target) =>
  cluster.patch(target, { spec: { schedulingGates: null } }, { retryForMs: 60_000 });

describe.concurrent("a wait", () => {
  test("ends as NodeLost when the pod's node is gone", async () => {
    await cluster.create({ ...node, metadata: { name: "doomed" }, spec: { unschedulable: true } });
    const wait = startWait(cluster, await stage.apply(m.task("stranded", { spec: { nodeName: "doomed" } })));
    await wait.seen(/starting on node doomed/);
    await cluster.delete({ ...node, name: "doomed" });
    expect((await wait.result).error).toMatchObject({
      name: "NodeLost",
      fault: "infrastructure",
      retryable: true,
    });
  });

  test("gives a node that falls silent the grace period", async () => {
    const now = new Date().toISOString();
    const isTrue = (type) => ({ type, status: "True", lastTransitionTime: now });
    const ready = { conditions: [{ ...isTrue("Ready"), lastHeartbeatTime: now }] };
    await cluster.create({
      ...node,
      metadata: { name: "silent" },
      spec: { unschedulable: true },
      status: ready,
    });
    const target = await stage.apply(m.task("cut-off", { spec: { nodeName: "silent" } }));
    // This node has no kubelet to say so.
    const status = { phase: "Running", conditions: ["Ready", "ContainersReady"].map(isTrue) };
    await cluster.patch({ ...target, subresource: "status" }, { status });

    const { error } = await waitFor(cluster, target, { graceMs: 100, timeoutMs: 200_000 });
    expect(error).toMatchObject({ name: "NodeLost", message: 'node "silent" is not ready' });
    await stage.record("node-silent", target);
    const { causes } = await why(cluster);
    expect(causes).toContainEqual(
      expect.objectContaining({ name: "NodeNotReady", message: "Kubelet stopped posting node status." }),
    );
    await cluster.delete({ ...node, name: "silent" });
  });

  test.for(Object.keys(registrySituations))("knows %s", (name) =>
    stage.provoke(name, registrySituations[name]),
  );

  test.for(Object.keys(ruleSituations))("knows %s", (name) => stage.provoke(name, ruleSituations[name]));

  test("does not fail on a pull from before the image was pushed, or on the deadline that it overran", async () => {
    const fields = { image: "localhost:5000/late:1" };
    const target = await stage.apply(m.deployment("pushed-late", fields, { progressDeadlineSeconds: 10 }));
    await vi.waitUntil(
      async () =>
        (await cluster.get(target)).status.conditions?.some(
          ({ reason }) => reason === "ProgressDeadlineExceeded",
        ),
      patiently,
    );
    await lab.push("late:1", ["sh"]);
    expect((await waitFor(cluster, target, { settleMs: 200 })).error).toBeNull();
  });

  test.for([
    ["TriggeredScaleUp", "pod triggered scale-up: [{workers 1->2 (max: 5)}]"],
    ["Nominated", "Pod should schedule on: nodeclaim/default-x59ct"],
  ])("outlasts the grace period for the node that %s announces", async ([reason, message]) => {
    const name = reason.toLowerCase();
    const label = `example.com/${name}`;
    const target = await stage.apply(
      m.task(name, { ...m.sh("true"), spec: { nodeSelector: { [label]: "new" } } }),
    );
    await waitUntil(cluster, target, /FailedScheduling/);
    await announce(target, reason, message);
    const wait = startWait(cluster, target, { graceMs: 1500 });
    await wait.seen(/waiting for a node/);
    expect(await why(cluster, target)).toMatchObject({
      error: null,
      pending: [expect.stringContaining(message)],
    });
    expect((await waitFor(cluster, target, { graceMs: 1500, timeoutMs: 3000 })).error).toMatchObject({
      cause: { name: "NodeNotArrived" },
      details: { timedOut: true },
    });
    await cluster.patch(node, { metadata: { labels: { [label]: "new" } } });
    expect((await wait.result).error).toBeNull();
  });

  test("gives the autoscaler's reason for adding no node", async () => {
    const target = await stage.apply(m.task("unhelped", { resources: { requests: { cpu: "4000" } } }));
    const message = "pod didn't trigger scale-up: 1 max node group size reached";
    await announce(target, "NotTriggerScaleUp", message);
    const error = { name: "FailedScheduling", cause: { name: "NotTriggerScaleUp", message } };
    expect((await waitFor(cluster, target, { graceMs: 1500 })).error).toMatchObject(error);
    expect((await why(cluster, target)).error).toMatchObject(error);
  });

  test.for(["Immediate", "WaitForFirstConsumer"])(
    "waits for a volume that is being made, until its provisioner fails (%s)",
    async (volumeBindingMode) => {
      const name = volumeBindingMode.toLowerCase();
      const storage = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name } };
      await stage.apply({ ...storage, provisioner: "example.com/disk", volumeBindingMode }, null);
      const { spec, ...fields } = m.claiming(name);
      const schedulingGates = [{ name: "example.com/hold" }];
      const target = await stage.apply(m.task(name, { ...fields, spec: { ...spec, schedulingGates } }));
      const claim = { ...target, kind: "PersistentVolumeClaim", name: `${name}-data` };
      // A scheduler that sees the pod before its claim may not look again for five minutes.
      await vi.waitUntil(() => cluster.get(claim), patiently);
      await release(target);
      await waitUntil(cluster, target, /waiting for a volume from provisioner "example.com\/disk"/);
      expect((await waitFor(cluster, target, { graceMs: 1500, timeoutMs: 3000 })).error).toMatchObject({
        cause: { name: "VolumeNotProvisioned" },
        details: { timedOut: true },
      });
      await announce(
        claim,
        "ProvisioningFailed",
        "rpc error: code = ResourceExhausted desc = no disks left",
        "Warning",
      );
      expect((await waitFor(cluster, target, { graceMs: 1500 })).error).toMatchObject({
        fault: "infrastructure",
        cause: { name: "ProvisioningFailed", message: "no disks left" },
      });
    },
  );

  test("succeeds when the registry comes back within the grace period", async () => {
    const wait = startWait(
      cluster,
      await stage.apply(m.task("patient", { ...m.sh("true"), image: "localhost:5003/busybox" })),
    );
    await wait.seen(/ErrImagePull.*refused/);
    const relay = lab.run(["socat", "TCP-LISTEN:5003,bind=127.0.0.1,fork", "TCP:127.0.0.1:5000"], {
      reject: false,
    });
    const result = await wait.result;
    relay.kill();
    expect(result.error).toBeNull();
  });

  test("ends as Preempted when a more important pod takes its place, which waits for it to stop", async () => {
    await cluster.patch(
      { ...node, subresource: "status" },
      { status: { capacity: { "example.com/slot": "1" } } },
    );
    await stage.apply(
      { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "high" }, value: 9 },
      null,
    );
    const resources = { limits: { "example.com/slot": "1" } };
    const slowToStop = { resources, spec: { terminationGracePeriodSeconds: 12 } };
    const wait = startWait(cluster, await stage.apply(m.task("humble", slowToStop)));
    await wait.seen(/running/);
    const proud = await stage.apply(
      m.task("proud", { ...m.sh("true"), resources, spec: { priorityClassName: "high" } }),
    );
    const nominated = startWait(cluster, proud, { graceMs: 6000 });
    expect((await wait.result).error).toMatchObject({ name: "Preempted", code: "PreemptionByScheduler" });
    await nominated.seen(/waiting for a node \(nominated for node lab-node\)/);
    expect((await nominated.result).error).toBeNull();
  });

  test("ends as PodRejected when the kubelet will not have it", async () => {
    const target = await stage.apply(
      m.task("forced", { resources: { requests: { cpu: "4000" } }, spec: { nodeName: "lab-node" } }),
    );
    expect((await waitFor(cluster, target)).error).toMatchObject({ name: "PodRejected", code: "OutOfcpu" });
  });

  test("diagnoses without events and logs when they are forbidden, and says so", async () => {
    const limited = await connectAs("limited", readAll("pods", "deployments", "replicasets"));
    const target = await stage.apply(situations["crash-loop"].make(m, "unreadable"));
    const { error } = await waitFor(limited, target, { maxRestarts: 1, settleMs: 60_000 });
    expect(error).toMatchObject({ name: "CrashLoopBackOff", cause: null });
    expect(error.details.note).toBe(
      "diagnosed without events, which RBAC forbids; diagnosed without logs, which RBAC forbids",
    );
    await cluster.delete(target);
  });

  test("says which right it lacks, and when its token is not accepted", async () => {
    const target = await stage.apply(m.deployment("secretive", {}, { replicas: 0 }));
    const { error } = await waitFor(await connectAs("blind", readAll("deployments", "replicasets")), target);
    expect(error).toMatchObject({
      name: "Forbidden",
      message: expect.stringContaining('cannot list resource "pods"'),
    });
    const stranger = await connect({ server: lab.server, token: "expired", caFile: lab.caFile });
    expect((await waitFor(stranger, target)).error).toMatchObject({
      name: "Unauthorized",
      details: { status: 401 },
    });
  });

  test("refuses a certificate that it has no reason to trust, unless told otherwise", async () => {
    const target = { kind: "Pod", name: "any" };
    const { error } = await waitFor(await connect({ server: lab.server }), target);
    expect(error).toMatchObject({
      name: "ClusterUnreachable",
      retryable: false,
      cause: { message: expect.stringMatching(/self.signed/) },
    });
    expect((await waitFor(await connect({ server: lab.server, verify: false }), target)).error.name).toBe(
      "Forbidden",
    );
  });

  test("presents the kubeconfig's client certificate", async () => {
    // The lab's one certificate is also its authority for clients, and names a user with no rights.
    const user = { "client-certificate": lab.caFile, "client-key": join(lab.caFile, "../tls.key") };
    const kubeconfig = join(lab.caFile, "../by-certificate");
    writeFileSync(
      kubeconfig,
      kubeconfigFor(lab.server, { user, cluster: { "certificate-authority": "tls.crt" } }),
    );
    expect((await why(await connect({ kubeconfig }))).error.message).toContain('User "lab" cannot list');
  });

  test("uses a pod's service account when there is no kubeconfig", async () => {
    await connectAs("resident", readAll("pods"));
    // Service addresses do not work in the lab, so a private mount stands in for the pod's.
    const script = `mount -t tmpfs tmpfs /var/run; mkdir -p $DIR; cd $DIR
      cp $CA ca.crt; cat >token; printf ${stage.home} >namespace; cd - >/dev/null; exec "$@"`;
    const code = `const cluster = await (await import("@failform/kubernetes")).connect();
      await cluster.list({ apiVersion: "v1", kind: "Pod", namespace: cluster.namespace });
      console.log(cluster.namespace)`;
    const { stdout } = await execa(
      "unshare",
      ["--mount", "sh", "-ec", script, "sh", process.execPath, "--input-type=module", "-e", code],
      {
        input: await lab.kubectl(["create", "token", "resident", "-n", stage.home]),
        env: {
          DIR: "/var/run/secrets/kubernetes.io/serviceaccount",
          CA: lab.caFile,
          HOME: "/var/run",
          KUBECONFIG: "",
          KUBERNETES_SERVICE_HOST: "127.0.0.1",
          KUBERNETES_SERVICE_PORT: new URL(lab.server).port,
        },
      },
    );
    expect(stdout).toBe(stage.home);
  });

  test("outlasts a connection that goes silent", async () => {
    const tunnel = await startTunnel(lab.server);
    const target = await stage.apply(gated("unheard", "exit 4"));
    const wait = startWait(await connectAs("tunnelled", readAll("pods"), tunnel.url), target);
    await wait.seen(/scheduling gates/);
    tunnel.freeze();
    await release(target);
    expect((await wait.result).exit).toEqual({ code: 4 });
    tunnel.close();
  });
});

test("fifty tasks share their watches, and get past the kubelet's limit on pulls", async () => {
  const counted = { ...cluster, watch: vi.fn(cluster.watch) };
  const task = (index) =>
    stage.apply(m.task(`item-${index}`, { ...m.sh("true"), imagePullPolicy: "Always" }));
  const targets = await Promise.all(Array.from({ length: 50 }, (_, index) => task(index)));
  const results = await Promise.all(targets.map((target) => startWait(counted, target).result));
  expect(results.map(({ error }) => error)).toEqual(targets.map(() => null));
  expect(counted.watch.mock.calls.length).toBeLessThanOrEqual(4);
});

test("a watch lists again when its version has been compacted away", async () => {
  const tunnel = await startTunnel(lab.server);
  const behind = await connectAs("behind", readAll("configmaps"), tunnel.url);
  const settings = (name) =>
    stage.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, labels: { a: "b" } } });
  const old = await settings("old");
  const stop = new AbortController();
  const onSync = vi.fn();
  const watch = behind.watch(
    { ...old, name: undefined },
    { signal: stop.signal, labelSelector: "a=b", renewMs: 8000, onSync },
  );
  await vi.waitUntil(() => watch.synced, patiently);

  tunnel.cut();
  await cluster.delete(old);
  const revision = (await cluster.get(await settings("new"))).metadata.resourceVersion;
  await lab.run([
    "curl",
    "-sf",
    "--noproxy",
    "*",
    "127.0.0.1:2379/v3/kv/compaction",
    "-d",
    JSON.stringify({ revision }),
  ]);
  tunnel.mend();
  await vi.waitFor(
    () => expect(watch.items().map(({ metadata }) => metadata.name)).toEqual(["new"]),
    patiently,
  );
  expect(onSync).toHaveBeenCalledTimes(2);
  stop.abort();
  tunnel.close();
});

test("calls across a restart of the API server are never told that their role is wanting", async () => {
  const cluster = await connectAs("persistent", readAll("pods"));
  const pods = { apiVersion: "v1", kind: "Pod", namespace: stage.home };
  const read = () =>
    cluster.list(pods).then(
      () => "read",
      ({ name }) => name,
    );
  await vi.waitFor(async () => expect(await read()).toBe("read"), patiently);
  let isBack = false;
  // Many at once, so that some arrive before the server has loaded its roles.
  const readers = Array.from({ length: 10 }, async () => {
    const outcomes = [];
    while (!isBack) outcomes.push(await read());
    return [...outcomes, await read()];
  });
  await lab.restartApi(2).finally(() => {
    isBack = true;
  });
  const outcomes = new Set((await Promise.all(readers)).flat());
  outcomes.delete("ClusterUnreachable");
  expect([...outcomes]).toEqual(["read"]);
});

test("a wait outlasts a restart of the API server that is longer than the grace period", async () => {
  const target = await stage.apply(gated("survivor", "true"));
  const wait = startWait(await connectAs("steady", readAll("pods", "events")), target, { graceMs: 1000 });
  await wait.seen(/scheduling gates/);
  await lab.withoutApi(() => Promise.all([wait.seen(/ClusterUnreachable/), setTimeout(3000)]));
  await release(target);
  expect((await wait.result).error).toBeNull();
});
