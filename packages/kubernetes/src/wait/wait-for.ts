import { Failure, toEnvelope } from "@failform/error-envelope";
import { onAbort } from "@failform/runtime/timers";
import type { Cluster } from "../api/cluster.js";
import { withDetails } from "../diagnosis/problem.js";
import { failures } from "../failures/table.js";
import { notFound, refTo, titleOf, type Workload } from "../workloads/kinds.js";
import type { Target } from "../workloads/target.js";
import type { ProgressOptions } from "./progress.js";
import { Wait, type WaitResult } from "./wait.js";

/** What ends a wait, and who hears of it meanwhile. */
export interface WaitOptions extends ProgressOptions {
  /** 10 minutes by default. */
  timeoutMs?: number;
  /** How long a problem that may clear is given: 60 s by default. */
  graceMs?: number;
  /** How long new pods have to stay up: 3 s by default. */
  settleMs?: number;
  /** How many restarts a crashing container is given: 2 by default. */
  maxRestarts?: number;
  /** Ends the wait, which then rejects with its reason. */
  signal?: AbortSignal;
}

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
  const { timeoutMs = 600_000, graceMs = 60_000, settleMs = 3000, maxRestarts = 2, secrets } = options;
  const target = { ...workload, namespace: workload.namespace ?? cluster.namespace };
  const limits = { timeoutMs, graceMs, settleMs, maxRestarts, deadline: performance.now() + timeoutMs };
  const stop = new AbortController();
  const unlink = onAbort(options.signal, () => stop.abort());

  let result: WaitResult;
  try {
    checkLimits({ timeoutMs, graceMs, settleMs, maxRestarts });
    const found = await cluster.get<Workload>(refTo(target), {
      signal: stop.signal,
      timeoutMs: Math.min(Math.max(timeoutMs, MIN_READ_MS), 30_000),
      // A server that has never answered is more likely the wrong one than one that is restarting.
      retryForMs: cluster.reached ? timeoutMs : 0,
      throttledForMs: timeoutMs,
    });
    if (!found) throw notFound(target);
    result = await new Wait(cluster, target, found, { ...options, ...limits, signal: stop.signal }).run();
  } catch (error) {
    options.signal?.throwIfAborted();
    result = { error: toEnvelope(error, { phase: "wait", stack: !(error instanceof Failure) }) };
  } finally {
    unlink();
    stop.abort();
  }
  const about = { workload: titleOf(target), namespace: target.namespace };
  return { ...result, error: result.error && toEnvelope(withDetails(result.error, about), { secrets }) };
}

function checkLimits(limits: Record<string, number>): void {
  for (const [name, value] of Object.entries(limits)) {
    if (typeof value === "number" && value >= 0) continue;
    throw failures.error("Invalid", `${name} must be a number, 0 or more, and is ${value}`);
  }
}
