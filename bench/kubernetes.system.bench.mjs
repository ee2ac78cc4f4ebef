// How soon a doomed pod is reported, what `why` asks of a large cluster, and what a watch costs.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { connect, waitFor, why } from "@failform/kubernetes";
import { startCluster } from "@failform/test-support/cluster";
import { execa } from "execa";
import { figure, median, race } from "./measure.mjs";

const ROUNDS = 7;
const PODS = 5000;
const FAILING = 1000;
const failform = fileURLToPath(new URL("../packages/cli/bin/failform.js", import.meta.url));

const lab = await startCluster();
try {
  const cluster = await connect({ kubeconfig: lab.kubeconfig });
  const env = { KUBECONFIG: lab.kubeconfig };
  await latency(cluster, "library", async (name) => (await waitFor(cluster, { kind: "Pod", name })).error);
  await latency(cluster, "command", async (name) => {
    const args = [failform, "kube", "wait", `pod/${name}`, "--json"];
    return JSON.parse((await execa(process.execPath, args, { env, reject: false })).stdout).error;
  });
  await memory(env);
  await largeCluster(cluster);
} finally {
  await lab.stop();
}

function pod(name, spec) {
  const containers = [{ name: "app", image: "localhost:5000/nonesuch:1" }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: "default" },
    spec: { containers, ...spec },
  };
}

/** Both look at the same pod. The bare watch is open before the pod exists; ours starts afterwards. */
async function latency(cluster, what, report) {
  const token = await lab.kubectl(["config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}"]);
  const access = { ca: readFileSync(lab.caFile), headers: { authorization: `Bearer ${token}` } };
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const name = `${what}-${round}`;
    const request = get(`${lab.server}/api/v1/pods?watch=1&fieldSelector=metadata.name=${name}`, access);
    const [response] = await once(request, "response");
    const seenAt = new Promise((resolve) => {
      const lines = createInterface(response).on("error", () => {});
      lines.on("line", (line) => line.includes("ErrImagePull") && resolve(performance.now()));
    });
    const start = performance.now();
    await cluster.create(pod(name, { restartPolicy: "Never" }));
    const error = await report(name);
    const ours = performance.now() - start;
    if (error?.cause?.name !== "ImageNotFound")
      throw new Error(`unexpected result: ${JSON.stringify(error)}`);
    rounds.push({ ours, bare: (await seenAt) - start });
    request.destroy();
    await cluster.delete(
      { apiVersion: "v1", kind: "Pod", namespace: "default", name },
      { gracePeriodSeconds: 0 },
    );
  }
  const typical = (key) => Math.round(median(rounds.map((round) => round[key])));
  figure(
    `missing image, reported by the ${what}, against a bare watch`,
    median(rounds.map(({ ours, bare }) => ours / bare)),
    {
      atMost: 1.25,
      note: `${typical("ours")} ms against ${typical("bare")} ms`,
    },
  );
}

async function memory(env) {
  const resident = async (code) => {
    const args = [
      "--input-type=module",
      "-e",
      `${code}; console.log(process.memoryUsage.rss()); process.exit()`,
    ];
    return (
      Number((await execa(process.execPath, args, { env, cwd: new URL("..", import.meta.url) })).stdout) /
      2 ** 20
    );
  };
  const ours = await resident(`const cluster = await (await import("@failform/kubernetes")).connect();
    await new Promise((onSync) => cluster.watch({ apiVersion: "v1", kind: "Node" }, { signal: new AbortController().signal, onSync }))`);
  const whole = await resident('await import("@kubernetes/client-node")');
  const empty = await resident("");
  figure("resident memory while watching, against only importing client-node", ours / whole, {
    note: `${Math.round(ours)} MiB against ${Math.round(whole)} MiB; Node.js alone takes ${Math.round(empty)} MiB`,
  });
}

/** No scheduler takes these pods. Some are given the status of one that does not fit. */
async function largeCluster(cluster) {
  const message = "0/1 nodes are available: 1 Insufficient cpu.";
  const status = {
    conditions: [{ type: "PodScheduled", status: "False", reason: "Unschedulable", message }],
  };
  let made = 0;
  const makePods = async () => {
    while (made < PODS) {
      const index = made++;
      const spec = { schedulerName: "nobody", automountServiceAccountToken: false };
      const { metadata } = await cluster.create(pod(`many-${index}`, spec));
      const ref = { apiVersion: "v1", kind: "Pod", ...metadata, subresource: "status" };
      if (index < FAILING) await cluster.patch(ref, { status });
    }
  };
  await Promise.all(Array.from({ length: 8 }, makePods));

  let requests = 0;
  const count = () => requests++;
  subscribe("http.client.request.start", count);
  const { causes } = await why(cluster);
  unsubscribe("http.client.request.start", count);
  if (requests === 0 || causes[0]?.details.count !== FAILING)
    throw new Error(`unexpected result: ${JSON.stringify(causes)}`);
  figure(`requests for why over ${PODS} pods`, requests, { atMost: 25, unit: "" });

  const times = await race(
    { why: () => why(cluster), kubectl: () => lab.kubectl(["get", "pods", "-A"]) },
    { rounds: 3 },
  );
  figure("time for that, against kubectl get pods", times.why / times.kubectl, {
    note: `${Math.round(times.why)} ms against ${Math.round(times.kubectl)} ms`,
  });
}
