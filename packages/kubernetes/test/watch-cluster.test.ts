import { fingerprint } from "@failform/error-envelope";
import { refuse } from "@failform/test-support/api-server";
import { eventually } from "@failform/test-support/receiver";
import { recording } from "@failform/test-support/recordings";
import { expect, onTestFinished, test } from "vitest";
import { watchCluster } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import {
  ago,
  cactus,
  condition,
  deployment,
  job,
  object,
  ownedBy,
  pod,
  STATES,
  withMetadata,
} from "./support/objects.js";

const IGNORE = { annotations: { "failform/ignore": "true" } };
let markers = 0;

async function watching(contents, options) {
  const api = contents.cluster ? contents : await startConnected(contents);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const [all, notes] = [[], []];
  const watch = watchCluster(api.cluster, {
    allNamespaces: true,
    graceMs: 0,
    settleMs: 0,
    signal: stop.signal,
    onEvent: (event) => all.push(event),
    onNote: (note) => notes.push(note),
    ...options,
  });
  const events = () => all.filter(({ subject }) => !subject.includes("marker"));
  const lines = () => events().map(({ type, subject, error }) => `${subject} ${error?.name ?? type}`);
  /** Resolves once all that was changed before it has been looked at. */
  async function caughtUp() {
    for (const marker of [job(`marker${markers++}`, "Failed"), job(`marker${markers++}`, "Failed")]) {
      api.put(marker);
      await eventually(() =>
        expect(all.map(({ subject }) => subject)).toContain(`default/job/${marker.metadata.name}`),
      );
    }
  }
  const put = (...objects) => {
    for (const each of objects.flat()) api.put(each);
    return caughtUp();
  };
  await caughtUp();
  const told = (...expected) => eventually(() => expect(lines()).toEqual(expected));
  return { api, watch, events, lines, notes, put, told, stop: () => stop.abort() };
}

test.for([
  ["missing-image", "ErrImagePull"],
  ["crash-loop", "CrashLoopBackOff"],
  ["out-of-memory", "OOMKilled"],
  ["too-big", "FailedScheduling"],
  ["never-ready", "ProbeFailed"],
  ["never-live", "ProbeFailed"],
  ["job-gives-up", "ContainerFailed"],
  ["over-quota", "FailedCreate"],
  ["held-pod", "StuckTerminating"],
])("%s is one report, %s", async ([name, failure]) => {
  const { events } = await watching(recording(name, { agoMs: 600_000 }));
  await eventually(() => expect(events().map(({ error }) => error?.name)).toEqual([failure]));
});

test("workloads that are well, and were rolled out before it began, make no event and no request", async () => {
  const objects = [
    "good-deployment",
    "good-statefulset",
    "good-daemonset",
    "good-job",
    "good-pod",
    "good-task",
  ];
  const { api, lines } = await watching({ objects: objects.flatMap((name) => recording(name).objects) });
  expect(lines()).toEqual([]);
  const lists = api.calls.filter(({ query }) => !query.watch).map(({ resource }) => resource);
  expect(lists).toEqual([...new Set(lists)]);
});

test("a crash loop is one report for all its pods and restarts, and the fix is a change and a recovery", async () => {
  const { api, put, told } = await watching(
    { objects: deployment("web", [STATES.running(), STATES.running()]) },
    { settleMs: 100 },
  );
  for (const restarts of [0, 1, 2]) {
    await put(deployment("web", [STATES.crashed(restarts), STATES.crashed(restarts, "OOMKilled")]));
    await put(deployment("web", [STATES.restarted(restarts + 1), STATES.restarted(restarts + 1)]));
  }
  await put(deployment("web", [STATES.unready()], 2).slice(0, 2));
  for (const old of deployment("web", [STATES.running(), STATES.running()]).slice(2)) api.remove(old);
  await put(deployment("web", [STATES.running()], 2));
  const failure = expect.stringMatching(/^default\/deployment\/web (?:OOMKilled|CrashLoopBackOff)$/);
  await told(failure, "default/deployment/web change", "default/deployment/web recovery");
});

test("an OOM kill after hours is reported though the container was never seen down, and a node's restart is not", async () => {
  const { put, told } = await watching({
    objects: ["a", "b"].flatMap((name) => deployment(name, [STATES.running()])),
  });
  await put(
    deployment("a", [STATES.restarted(1, "Unknown", 255)]),
    deployment("b", [STATES.restarted(1, "OOMKilled")]),
  );
  await told("default/deployment/b OOMKilled");
});

test("a new pod may crash while what it needs is starting", async () => {
  const { put, lines, told } = await watching({});
  await put(deployment("web", [STATES.crashed(0)]).toReversed());
  await put(deployment("web", [STATES.crashed(1)]));
  expect(lines()).toEqual(["default/deployment/web change"]);
  await put(deployment("web", [STATES.crashed(2)]));
  await told("default/deployment/web change", "default/deployment/web CrashLoopBackOff");
});

test("a rollout is told under its own number, which its controller gives it late", async () => {
  const numbered = (revision, number) => {
    const objects = deployment("web", [STATES.running()], revision);
    objects[0].metadata.annotations = { "deployment.kubernetes.io/revision": number };
    return objects;
  };
  const { put, events } = await watching({ objects: numbered(1, "1") }, { settleMs: 600_000 });
  await put(numbered(2, "1"));
  expect(events()).toEqual([]);
  await put(numbered(2, "2"));
  expect(events()).toMatchObject([
    { message: "deployment/web is rolling out revision 2, with reg.io/web:2" },
  ]);
});

test("a problem that clears within the grace period is not reported", async () => {
  const { put, lines } = await watching(
    { objects: deployment("web", [STATES.unready()]) },
    { graceMs: 600_000 },
  );
  await put(deployment("web", [STATES.running()]));
  expect(lines()).toEqual([]);
});

test("a pod that is not ready has what it logs as a possible cause", async () => {
  const logs = { "web-1-0/app": "starting\nERROR dial tcp 10.0.0.5:5432: connect: connection refused\n" };
  const { events, told } = await watching({ objects: deployment("web", [STATES.unready()]), logs });
  await told("default/deployment/web ProbeFailed");
  expect(events()[0].error).toMatchObject({
    cause: null,
    possibleCause: { cause: { name: "ConnectionRefused" } },
  });
});

test("after a restart it repeats nothing, and tells of what recovered or was deleted meanwhile", async () => {
  const broken = ["stays", "mended", "deleted"].map((name) => deployment(name, [STATES.missingImage()]));
  const first = await watching({ objects: broken.flat() });
  await eventually(() => expect(first.events()).toHaveLength(3));
  first.stop();
  for (const each of deployment("mended", [STATES.running()])) first.api.put(each);
  for (const each of broken[2]) first.api.remove(each);

  const second = await watching(first.api, { incidents: structuredClone(first.watch.incidents()) });
  await eventually(() =>
    expect(
      second
        .events()
        .map(({ message }) => message)
        .sort(),
    ).toEqual(["deployment/deleted was deleted", "deployment/mended is well again"]),
  );
  const forgetful = await watching(first.api);
  await forgetful.told("default/deployment/stays ErrImagePull");
  expect(first.events().map(({ id }) => id)).toContain(forgetful.events()[0].id);
});

test("breaking again after a recovery is a new report, also to a watcher that never saw the first", async () => {
  const first = await watching({ objects: deployment("web", [STATES.running()]) });
  await first.put(deployment("web", [STATES.crashed(0)]));
  await first.put(deployment("web", [STATES.running(1)]));
  await first.told("default/deployment/web CrashLoopBackOff", "default/deployment/web recovery");
  const second = await watching(first.api);
  await second.put(deployment("web", [STATES.crashed(1)]));
  await eventually(() => expect([first.events().length, second.events().length]).toEqual([3, 1]));
  expect([first.events()[2].id, second.events()[0].id]).not.toContain(first.events()[0].id);
});

test("getting past the pull only to crash is news", async () => {
  const { put, told } = await watching({ objects: deployment("web", [STATES.missingImage()]) });
  await put(deployment("web", [STATES.crashed(2)]));
  await told("default/deployment/web ErrImagePull", "default/deployment/web CrashLoopBackOff");
});

test("a CronJob is one report however many runs fail, until one succeeds", async () => {
  const nightly = object("batch/v1", "CronJob", "nightly", { status: { lastScheduleTime: ago(5) } });
  const { api, put, told, lines } = await watching({ objects: [nightly] });
  const runs = [job("one", "Failed", 40), job("two", "Failed", 30), job("three", undefined, 20)].map((run) =>
    ownedBy(nightly, run),
  );
  for (const run of runs) await put(run);
  for (const run of runs) api.remove(run);
  await put();
  expect(lines()).toEqual(["default/cronjob/nightly JobFailed"]);
  await put(ownedBy(nightly, job("four", "Complete")));
  await told("default/cronjob/nightly JobFailed", "default/cronjob/nightly recovery");
});

test("a Job is reported when it gives up, with the log of a pod that is gone by then", async () => {
  const tried = ownedBy(job("migrate"), pod("try", STATES.crashed(0), { restartPolicy: "Never" }));
  const objects = [job("migrate"), tried, job("ancient", "Failed", 30 * 86_400)];
  const { api, put, lines, events, told } = await watching({
    objects,
    logs: { "try/app": "KeyError: 'PORT'" },
  });
  expect(lines()).toEqual([]);
  api.remove(tried);
  await put(job("migrate", "Failed"));
  await told("default/job/migrate ContainerFailed");
  expect(events()[0].error.cause.name).toBe("KeyError");
});

test("a lost node and all that it takes down are one cause, and another node is another", async () => {
  const silent = [condition("Ready", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status.")];
  const nodes = ["one", "two"].map((name) => object("v1", "Node", name, { status: { conditions: silent } }));
  const [web, set, lost] = deployment("web", [STATES.running()]);
  lost.status.conditions = [condition("Ready", "False"), condition("ContainersReady", "True")];
  const { events } = await watching({ objects: [...nodes, web, set, lost] });
  await eventually(() => expect(events()).toHaveLength(3));
  const causes = Object.fromEntries(events().map(({ subject, error }) => [subject, fingerprint(error)]));
  expect(causes["default/deployment/web"]).toBe(causes["node/one"]);
  expect(causes["node/two"]).not.toBe(causes["node/one"]);
});

test("the pods of a controller that it does not know are one report", async () => {
  const pods = ["a", "b"].map((name) => ownedBy(cactus("big"), pod(name, STATES.missingImage())));
  const { api, told } = await watching({ objects: pods });
  await told("default/cactus/big ErrImagePull");
  for (const each of pods) api.remove(each);
  await told("default/cactus/big ErrImagePull", "default/cactus/big recovery");
});

test("a claim and a namespace that will not go are reported", async () => {
  const metadata = { deletionTimestamp: ago(3600), finalizers: ["example.com/hold"] };
  const stuck = [
    object("v1", "PersistentVolumeClaim", "data", { metadata }),
    object("v1", "Namespace", "old", { metadata }),
  ];
  const { lines } = await watching({ objects: stuck });
  expect(lines().sort()).toEqual([
    "default/persistentvolumeclaim/data StuckTerminating",
    "namespace/old StuckTerminating",
  ]);
});

test("an annotation opts out a workload or its namespace, and ends what was open", async () => {
  const [quiet, ...below] = deployment("quiet", [STATES.missingImage()]);
  const namespace = object("v1", "Namespace", "other");
  const elsewhere = withMetadata(pod("loud", STATES.missingImage()), { namespace: "other" });
  const { put, told } = await watching({
    objects: [withMetadata(quiet, IGNORE), ...below, namespace, elsewhere],
  });
  await told("other/pod/loud ErrImagePull");
  await put(withMetadata(namespace, IGNORE));
  await told("other/pod/loud ErrImagePull", "other/pod/loud recovery");
});

test("an outage of the API server is no recovery, and a long one is a failure of its own", async () => {
  const { api, told, notes, watch } = await watching(
    { objects: deployment("web", [STATES.missingImage()]) },
    { graceMs: 100 },
  );
  api.intercept = (_, response) => refuse(response, 503, "ServiceUnavailable");
  api.dropConnections();
  const own = ["default/deployment/web ErrImagePull", expect.stringMatching(/^api-server\/127/)];
  await told(...own);
  expect(watch.isSynced()).toBe(false);
  api.intercept = () => false;
  await told(...own, expect.stringMatching(/^api-server\/.* recovery$/));
  expect(notes).toEqual([
    "watching the cluster",
    expect.stringContaining("will keep trying"),
    "watching the cluster",
  ]);
});

test("it fails at once without the right to list pods, and does without nodes", async () => {
  const api = await startConnected();
  const forbid = (kind) => {
    api.intercept = ({ resource }, response) =>
      resource === kind && refuse(response, 403, "Forbidden", `cannot list resource "${kind}"`);
  };
  forbid("pods");
  const options = { signal: new AbortController().signal, onEvent() {} };
  await expect(watchCluster(api.cluster, options).done).rejects.toMatchObject({ name: "Forbidden" });
  forbid("nodes");
  expect((await watching(api)).notes).toContain("diagnosed without nodes, which RBAC forbids");
});

test("the old pods that serve while a rollout is stuck are watched too, and a fix does not repeat their crash", async () => {
  const [, oldSet, oldPod] = deployment("web", [STATES.running()]);
  const { put, told } = await watching({
    objects: [oldSet, oldPod, ...deployment("web", [STATES.missingImage()], 2)],
  });
  await put(deployment("web", [STATES.crashed(0)])[2]);
  await put(deployment("web", [STATES.running()], 3));
  await told(
    "default/deployment/web ErrImagePull",
    "default/deployment/web CrashLoopBackOff",
    "default/deployment/web change",
  );
});

test("a Job that its TTL deletes as it fails is reported, and that is no recovery", async () => {
  const expiring = (outcome) => ({
    ...job("backup", outcome),
    spec: { ...job("backup").spec, ttlSecondsAfterFinished: 0 },
  });
  const { api, watch, put, lines } = await watching({ objects: [expiring()] });
  api.put(expiring("Failed"));
  api.remove(expiring("Failed"));
  await put();
  expect(lines()).toEqual(["default/job/backup JobFailed"]);
  await eventually(() =>
    expect(watch.incidents().map(({ subject }) => subject)).not.toContain("default/job/backup"),
  );
  await put();
  expect(lines()).toEqual(["default/job/backup JobFailed"]);
});

test("a Job that is deleted by hand recovers, unless the next of its name has failed by then", async () => {
  const { api, watch, put, told, lines } = await watching({
    objects: [job("a", "Failed"), job("b", "Failed")],
  });
  for (const name of ["a", "b"]) api.remove(job(name, "Failed"));
  await put(withMetadata(job("b", "Failed"), { uid: "again" }));
  await eventually(() => expect(watch.incidents().map(({ uid }) => uid)).not.toContain("Job-b"));
  await told(...lines().slice(0, 2), "default/job/b JobFailed", "default/job/a recovery");
});

test("a CronJob that keeps no history is not failed by a refusal from before its last success", async () => {
  const status = { lastScheduleTime: ago(70), lastSuccessfulTime: ago(30) };
  const nightly = object("batch/v1", "CronJob", "nightly", { status });
  const refusal = (age) =>
    object("v1", "Event", "e", {
      type: "Warning",
      reason: "FailedCreate",
      message: "connection refused",
      lastTimestamp: ago(age),
      involvedObject: nightly.metadata,
    });
  const { put, lines } = await watching({ objects: [nightly, refusal(60)] });
  expect(lines()).toEqual([]);
  await put(refusal(5));
  expect(lines()).toEqual(["default/cronjob/nightly FailedCreate"]);
});

test("an unknown controller that replaces its one broken pod has not recovered", async () => {
  const [first, second] = ["a", "b"].map((name) => ownedBy(cactus("big"), pod(name, STATES.missingImage())));
  const { api, put, lines } = await watching({ objects: [first] }, { graceMs: 600_000 });
  api.remove(first);
  await put();
  await put(second);
  expect(lines()).toEqual(["default/cactus/big ErrImagePull"]);
});

test("a node that lacks disk is reported, and again when it is lost", async () => {
  const node = (...conditions) => object("v1", "Node", "one", { status: { conditions } });
  const full = condition("DiskPressure", "True", "KubeletHasDiskPressure", "kubelet has disk pressure");
  const { put, told } = await watching({ objects: [node(condition("Ready", "True"), full)] });
  await put(node(condition("Ready", "Unknown"), full));
  await told("node/one NodeUnderPressure", "node/one NodeNotReady");
});
