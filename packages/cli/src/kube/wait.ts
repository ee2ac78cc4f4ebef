import type { Session } from "@failform/cli-kit";
import { type ConnectOptions, waitFor } from "@failform/kubernetes";
import { misuse, openCluster, parseTarget } from "./target.js";

interface WaitFlags extends ConnectOptions {
  container?: string;
  timeout?: number;
  grace?: number;
  settle?: number;
  maxRestarts?: number;
}

export async function wait(
  first: string,
  second: string | undefined,
  flags: WaitFlags,
  session: Session,
): Promise<void> {
  const { kind, name } = parseTarget(first, second);
  if (flags.container && kind !== "Pod") {
    throw misuse(
      `--container is for a pod, not a ${kind}`,
      "leave it out: every container of the template counts",
    );
  }
  const cluster = await openCluster(flags);
  const { error, exit } = await waitFor(
    cluster,
    { kind, name, container: flags.container },
    {
      timeoutMs: flags.timeout,
      graceMs: flags.grace,
      settleMs: flags.settle,
      maxRestarts: flags.maxRestarts,
      onProgress: ({ message }) => session.log(message),
    },
  );
  const workload = `${kind.toLowerCase()}/${name}`;
  const outcome = exit || kind === "Job" ? "completed" : kind === "Pod" ? "is ready" : "is rolled out";
  await session.finish({
    error,
    subject: `${cluster.namespace}/${workload}`,
    text: `${workload} ${outcome}`,
    fields: { workload, namespace: cluster.namespace },
  });
}
