import { waitFor } from "@failform/kubernetes";
import { failures } from "../../failures/table.js";
import { own } from "../../model/records.js";
import type { Workload } from "../../model/workload.js";
import { randomSuffix } from "../naming.js";
import { LONGEST_WAIT_MS, MAX_OUTPUT_CHARACTERS, type RunResult } from "../scheduler.js";
import type { Context } from "./context.js";
import { requireNamespace } from "./namespace.js";
import { apply, headOf, refIn } from "./objects.js";
import { RUN_LABEL } from "./pods.js";
import { secretManifests } from "./secrets.js";
import { podSpecOf } from "./template.js";

export async function runPod(
  { cluster, graceMs, warn }: Context,
  workload: Workload,
  command: string,
  signal: AbortSignal,
): Promise<RunResult> {
  const { app, version, sections, secrets } = workload;
  const name = `${app.id}-run-${randomSuffix()}`;
  const limits = { memory: own(sections.memory, "run"), cpu: own(sections.cpu, "run") };
  const process = {
    type: "run",
    replicas: 1,
    command,
    isFront: false,
    probes: {},
    graceSeconds: 5,
    ...limits,
  };
  // With its own deadline, it ends even if this server does not live to end it.
  const spec = {
    ...podSpecOf(workload, process),
    restartPolicy: "Never",
    activeDeadlineSeconds: LONGEST_WAIT_MS / 1000,
  };

  await requireNamespace(cluster, app, { signal });
  for (const secret of secretManifests(workload)) await apply(cluster, secret, { signal });
  try {
    const head = headOf(app, "Pod", name, { [RUN_LABEL]: "true", version: `v${version}` });
    await cluster.create({ ...head, spec }, { signal });
    const pod = { namespace: app.id, name };
    const options = { timeoutMs: LONGEST_WAIT_MS, graceMs, secrets, signal };
    const { error, exit } = await waitFor(cluster, { kind: "Pod", ...pod }, options);
    if (!exit || (error && error.name !== "ContainerFailed")) throw error;
    const output = await cluster.logs(pod, { signal, tailLines: 20_000, retryForMs: graceMs });
    return { exitCode: exit.code, output: output.slice(-MAX_OUTPUT_CHARACTERS) };
  } finally {
    await cluster.delete(refIn(app, "Pod", name)).catch((cause: unknown) => {
      warn(failures.error("PruneFailed", `pod ${name} could not be deleted`, { cause }), app.id);
    });
  }
}
