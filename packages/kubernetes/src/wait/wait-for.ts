import { Failure, toEnvelope } from "@failform/error-envelope";
import { withDetails } from "@failform/kube-rules/diagnosis/problem";
import { untilDone } from "@failform/runtime/stoppable";
import type { CallOptions, Cluster } from "../api/cluster.js";
import { notFound, refTo, titleOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import { limitsOf, type WaitOptions } from "./options.js";
import { Wait, type WaitResult } from "./wait.js";

const MIN_READ_MS = 2000;

/**
 * Waits until a task or Job has completed, or a pod or rollout is up and has stayed up. It rejects
 * only with the reason of `signal`: every failure is the result's `error`.
 *
 * @example const { error } = await waitFor(cluster, { kind: "Deployment", name: "web" }, { graceMs: 20_000 });
 */
export async function waitFor(
  cluster: Cluster,
  workload: Target,
  options: WaitOptions = {},
): Promise<WaitResult> {
  const { secrets } = options;
  const target = { ...workload, namespace: workload.namespace ?? cluster.namespace };
  const result = await untilDone(options.signal, async (signal): Promise<WaitResult> => {
    try {
      const limits = limitsOf(options);
      const deadline = performance.now() + limits.timeoutMs;
      const found = await cluster.get<Workload>(
        refTo(target),
        firstReadOptions(cluster, limits.timeoutMs, signal),
      );
      if (!found) throw notFound(target);
      return await new Wait(cluster, target, found, { ...options, ...limits, deadline, signal }).run();
    } catch (error) {
      signal.throwIfAborted();
      return { error: toEnvelope(error, { phase: "wait", stack: !(error instanceof Failure) }) };
    }
  });
  const about = { workload: titleOf(target), namespace: target.namespace };
  return { ...result, error: result.error && toEnvelope(withDetails(result.error, about), { secrets }) };
}

export function firstReadOptions(cluster: Cluster, timeoutMs: number, signal: AbortSignal): CallOptions {
  return {
    signal,
    timeoutMs: Math.min(Math.max(timeoutMs, MIN_READ_MS), 30_000),
    // A server that has never answered is more likely the wrong one than one that is restarting.
    retryForMs: cluster.reached ? timeoutMs : 0,
    throttledForMs: timeoutMs,
  };
}
