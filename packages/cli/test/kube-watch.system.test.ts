import { startCluster } from "@failform/test-support/cluster";
import { scratch, serve } from "@failform/test-support/executables";
import { manifests } from "@failform/test-support/manifests";
import { afterAll, expect, test, vi } from "vitest";

const lab = await startCluster();
afterAll(() => lab.stop());

const { deployment, job, pod, sh, missing, claiming } = manifests("localhost:5000/busybox:latest");
const eventually = (check) => vi.waitFor(check, { timeout: 150_000, interval: 500 });
const kubectl = (words, ...more) => lab.kubectl([...words.split(" "), ...more]);

test("each thing that breaks is one report, through restarts and an outage, until it recovers", {
  timeout: 600_000,
}, async () => {
  const inbox = await serve("failform", ["inbox", "--port", "0"]);
  const read = async (path) => (await (await fetch(`${inbox.url}/v1/${path}`)).json()).results;
  const reports = async () =>
    (await read("reports")).map(({ subject, data }) => `${subject} ${data.name}`).sort();
  const openCauses = async () => (await read("causes?status=open")).map(({ name }) => name).sort();
  const args = ["kube", "watch", "-A", "--grace", "20s", "--report", `${inbox.url}/v1/reports`];
  const start = (state) =>
    serve("failform", args, { env: { KUBECONFIG: lab.kubeconfig, XDG_STATE_HOME: state } });
  const state = scratch();
  let watcher = await start(state);
  await eventually(() => expect(watcher.output()).toContain("watching the cluster"));

  const whenTold = (script) => sh(`until [ -e /tmp/go ]; do sleep 0.3; done; ${script}`);
  const quiet = deployment("quiet", { image: missing });
  quiet.metadata.annotations = { "failform/ignore": "true" };
  const nightly = {
    schedule: "0 0 1 1 *",
    jobTemplate: { spec: job("x", sh("echo 'KeyError: TOKEN'; exit 1"), { backoffLimit: 0 }).spec },
  };
  await lab.apply(
    // Well for long enough that its one crash is not taken for a slow start.
    deployment(
      "hungry",
      { ...whenTold("tail /dev/zero"), resources: { limits: { memory: "32Mi" } } },
      { minReadySeconds: 10 },
    ),
    deployment("crashing", sh("echo 'KeyError: PORT'; exit 1"), { replicas: 2 }),
    deployment("web", { image: missing }),
    deployment("api", { image: missing }),
    deployment("unready", {
      ...sh("echo 'ERROR dial tcp 10.0.0.5:5432: connect: connection refused'; sleep 3600"),
      readinessProbe: { periodSeconds: 5, tcpSocket: { port: 80 } },
    }),
    quiet,
    { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "nightly" }, spec: nightly },
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "data" },
      spec: claiming("gold").spec.volumes[0].ephemeral.volumeClaimTemplate.spec,
    },
    { ...pod("held"), metadata: { name: "held", finalizers: ["example.com/hold"] } },
    {
      apiVersion: "v1",
      kind: "Node",
      metadata: { name: "lost" },
      spec: { unschedulable: true },
      status: {
        conditions: [{ type: "Ready", status: "Unknown", message: "Kubelet stopped posting node status." }],
      },
    },
  );
  for (const name of ["first", "second"]) await kubectl(`create job ${name} --from cronjob/nightly`);
  await kubectl("delete pod held --wait=false");
  await kubectl("rollout status deploy/hungry --timeout 120s");
  await kubectl("exec deploy/hungry -- touch /tmp/go");

  const expected = [
    "default/cronjob/nightly ContainerFailed",
    "default/deployment/api ErrImagePull",
    "default/deployment/crashing CrashLoopBackOff",
    "default/deployment/hungry OOMKilled",
    "default/deployment/unready ProbeFailed",
    "default/deployment/web ErrImagePull",
    "default/persistentvolumeclaim/data ClaimNotBound",
    "default/pod/held StuckTerminating",
    "node/lost NodeNotReady",
  ];
  await eventually(async () => expect(await reports()).toEqual(expected));
  const unready = (await read("reports?subject=default/deployment/unready"))[0].data;
  expect(JSON.stringify(unready.possibleCause)).toContain("10.0.0.5:5432");
  // A rollout that never completes is a change too, and one that came before its failure.
  const [changes, [crash]] = await Promise.all(
    ["changes", "reports"].map((what) => read(`${what}?subject=default/deployment/crashing`)),
  );
  expect(changes.map(({ time }) => time < crash.time)).toEqual([true]);

  // First with its state, and then as a pod that has lost it.
  watcher.child.kill("SIGKILL");
  await kubectl("delete deployment web");
  watcher = await start(state);
  await eventually(() => expect(watcher.output()).toContain("deployment/web was deleted"));
  expect(await openCauses()).toContain("ImageNotFound");
  await kubectl("delete deployment hungry");
  await eventually(async () => expect(await openCauses()).not.toContain("OOMKilled"));
  watcher.child.kill();
  await watcher.child;
  watcher = await start(scratch());
  await eventually(() => expect(watcher.output().match(/has failed:/g)).toHaveLength(expected.length - 2));

  await lab.restartApi(3);
  await kubectl("set image deploy/api app=localhost:5000/busybox");
  await kubectl(
    "delete deployment/crashing deployment/unready cronjob/nightly pvc/data node/lost --wait=false",
  );
  await kubectl("patch pod held --type merge -p", '{"metadata": {"finalizers": null}}');
  await eventually(async () => expect(await openCauses()).toEqual([]));
  expect(await reports()).toEqual(expected);
  await eventually(async () =>
    expect((await read("changes?subject=default/deployment/api")).map(({ data }) => data.message)).toEqual([
      expect.stringContaining("is rolling out revision 2"),
      expect.stringContaining("is rolling out revision 1"),
    ]),
  );
});
