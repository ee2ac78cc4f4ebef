// A Map of 50 pods on the lab cluster, whose kubelet refuses many of the pulls at first.
import { deepStrictEqual } from "node:assert";
import { startCluster } from "@failform/test-support/cluster";
import { runWorkflow } from "@failform/workflow-runner";
import { withPeakWatches } from "../apps/workflow-runner/test/peak-watches.mjs";
import { figure } from "./measure.mjs";

const lab = await startCluster();
try {
  const image = await lab.push("count:latest", ["sh", "-c", "echo $N"]);
  const Count = { Type: "Task", Resource: `docker://${image}`, Parameters: { "N.$": "$" }, End: true };
  const Each = { Type: "Map", ItemProcessor: { StartAt: "Count", States: { Count } }, End: true };
  const input = Array.from({ length: 50 }, (_, index) => index);
  const throttled = new Set();
  const onEvent = ({ type, message, path }) =>
    type === "TaskWaiting" && message.includes("QPS") && throttled.add(path);

  process.env.KUBECONFIG = lab.kubeconfig;
  const start = performance.now();
  const { result, watches } = await withPeakWatches(lab, () =>
    runWorkflow({ StartAt: "Each", States: { Each } }, { input, onEvent, containerRunner: "kubernetes" }),
  );
  const seconds = (performance.now() - start) / 1000;
  deepStrictEqual(result, { status: "succeeded", output: input, error: null });
  figure("Watches open at once for a Map of 50 pods", watches, {
    atLeast: 1,
    atMost: 6,
    unit: "",
    note: `all succeeded in ${seconds.toFixed(0)} s; ${throttled.size} first hit "pull QPS exceeded"`,
  });
} finally {
  await lab.stop();
}
