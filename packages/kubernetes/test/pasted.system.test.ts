// `explain` of what kubectl prints must agree with the diagnosis of the cluster itself.
import { explain } from "@failform/diagnose";
import { fingerprint, rootCause } from "@failform/error-envelope";
import { startCluster } from "@failform/test-support/cluster";
import { afterAll, test, vi } from "vitest";
import { why } from "../src/index.js";
import { situations } from "./support/situations.js";
import { openStage } from "./support/stage.js";

const lab = await startCluster();
const stage = await openStage(lab.kubeconfig);
afterAll(() => lab.stop());

const OBJECTS = ["get pods -o yaml", "get pods -o json"];
const EVENTS = [
  "get events",
  "get events -o wide",
  "get events --no-headers",
  "events",
  "get events -o yaml",
];
const DESCRIBE = ["describe pods"];

function identity(failure) {
  const { name, code, culprit } = rootCause(failure);
  return { name, code, culprit, fingerprint: fingerprint(failure) };
}

// Each with the commands whose output holds its cause.
test.concurrent.for([
  ["missing-image", [...DESCRIBE, ...OBJECTS, ...EVENTS]],
  ["missing-secret", [...DESCRIBE, ...OBJECTS, ...EVENTS]],
  ["missing-command", [...DESCRIBE, ...OBJECTS, ...EVENTS]],
  ["too-big", [...DESCRIBE, ...OBJECTS, ...EVENTS]],
  ["missing-volume", [...DESCRIBE, ...EVENTS]],
  ["out-of-memory", [...DESCRIBE, ...OBJECTS]],
  ["termination-message", [...DESCRIBE, ...OBJECTS]],
  ["missing-class", ["describe pvc", ...EVENTS]],
  ["over-quota", ["describe replicasets", "get deployments -o yaml", ...EVENTS]],
])("kubectl's output gives the live root cause of %s", async ([name, commands], { expect }) => {
  const situation = situations[name];
  const namespace = await stage.namespace(situation.namespace);
  const target = await stage.apply(situation.make(stage.m, name), namespace);
  const live = await vi.waitUntil(
    async () => {
      const { error } = await why(stage.cluster, target);
      const isExpected = error?.name === situation.error.name && (!situation.error.cause || error.cause);
      return isExpected && error;
    },
    { timeout: 120_000, interval: 500 },
  );

  for (const command of commands) {
    // An event is written a moment after the status.
    const pasted = async () => identity(explain(await lab.kubectl([...command.split(" "), "-n", namespace])));
    await expect.poll(pasted, { timeout: 30_000, interval: 1000, message: command }).toEqual(identity(live));
  }
});
