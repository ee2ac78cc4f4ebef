import { refuse } from "@failform/test-support/api-server";
import { recording } from "@failform/test-support/recordings";
import { expect, test } from "vitest";
import { why } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import { matching } from "./support/expect-ending.js";
import { registrySituations, ruleSituations, situations } from "./support/situations.js";

const together = (...recordings) => ({
  objects: recordings.flatMap(({ objects }) => objects),
  logs: Object.assign({}, ...recordings.map(({ logs }) => logs)),
});
const copies = (pod, count, namespace = "default") =>
  Array.from({ length: count }, (_, index) => {
    const name = `${pod.metadata.name}-${namespace}-${index}`;
    return { ...pod, metadata: { ...pod.metadata, name, uid: name, namespace } };
  });

test.for(Object.entries({ ...situations, ...registrySituations, ...ruleSituations }))(
  "agrees with a wait on %s",
  async ([name, { error }]) => {
    const recorded = recording(name);
    const { cluster } = await startConnected(recorded);
    expect({ error: (await why(cluster, recorded.target)).error }).toMatchObject({
      error: error && matching(error),
    });
    expect((await why(cluster)).causes.map((cause) => cause.name)).toEqual(error ? [error.name] : []);
  },
);

test("groups by cause across workloads and namespaces, the most widespread first", async () => {
  const all = together(
    ...["crash-loop", "missing-image", "backing-off", "job-missing-image", "good-deployment"].map(recording),
  );
  all.objects.push(...copies(recording("missing-image").pod, 7, "other"));
  const { cluster } = await startConnected(all);
  expect((await why(cluster)).error).toMatchObject({
    name: "ProblemsFound",
    message: "11 problems with 2 causes in the cluster",
    errors: [
      {
        name: "ErrImagePull",
        details: { count: 10, namespaces: "default, other", pods: expect.stringMatching(/and 5 more$/) },
      },
      {
        name: "CrashLoopBackOff",
        details: { workload: "deployment/crash-loop" },
        cause: { name: "KeyError" },
      },
    ],
  });
  expect((await why(cluster, { namespace: "other" })).error.message).toBe(
    '7 problems with 1 cause in namespace "other"',
  );
});

test("5,000 crashed pods cost pages and a bounded number of logs", async () => {
  const api = await startConnected({ objects: copies(recording("silent-task").pod, 5000) });
  const { causes, notes } = await why(api.cluster);
  expect(causes).toMatchObject([{ name: "ContainerFailed", details: { count: 5000 } }]);
  expect(notes).toEqual(["read the logs of 25 of 5000 crashing workloads"]);
  expect(api.calls.filter(({ log }) => !log)).toHaveLength(24);
  expect(api.calls.filter(({ log }) => log).length).toBeLessThanOrEqual(50);
});

test("a CronJob's failure is history once a later run has completed", async () => {
  const causesWith = async (goodAt) => {
    const runs = ["job-gives-up", "good-job"].map(recording);
    for (const { workload } of runs)
      workload.metadata.ownerReferences = [{ kind: "CronJob", uid: "nightly", controller: true }];
    runs[1].workload.metadata.creationTimestamp = goodAt;
    return (await why((await startConnected(together(...runs))).cluster)).causes;
  };
  expect(await causesWith("2099-01-01T00:00:00Z")).toEqual([]);
  expect(await causesWith("2001-01-01T00:00:00Z")).toHaveLength(1);
});

test("what is only slow is listed as pending", async () => {
  const recorded = recording("no-progress", { agoMs: 0 });
  recorded.workload.status.conditions = [];
  expect(await why((await startConnected(recorded)).cluster)).toMatchObject({
    error: null,
    pending: [
      expect.stringMatching(
        /^deployment\/no-progress in default: 0 of 1 new pod is ready; .*scheduling gates/,
      ),
    ],
  });
});

test("does without what RBAC forbids, except the pods", async () => {
  const api = await startConnected(recording("bad-reference"));
  const forbid = (...resources) => {
    api.intercept = ({ resource }, response) =>
      resources.includes(resource) && refuse(response, 403, "Forbidden");
  };
  forbid("events", "replicasets");
  expect(await why(api.cluster)).toMatchObject({
    causes: [{ name: "InvalidImageName" }],
    pending: [],
    notes: [
      "diagnosed without ReplicaSets, which RBAC forbids",
      "diagnosed without events, which RBAC forbids",
    ],
  });
  forbid("pods");
  expect((await why(api.cluster)).error.name).toBe("Forbidden");
});

test("a mistyped namespace is not a healthy one", async () => {
  const { cluster } = await startConnected();
  expect((await why(cluster, { namespace: "prdo" })).error.message).toBe('namespace "prdo" was not found');
});
