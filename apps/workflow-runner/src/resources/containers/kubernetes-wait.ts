import { type Envelope, rootCause } from "@failform/error-envelope";
import { type Cluster, type Progress, type WaitResult, waitFor } from "@failform/kubernetes";
import { pause } from "@failform/runtime/timers";
import type { Task } from "../../engine/task.js";
import { failures } from "../../failures/table.js";

interface TaskPod {
  name: string;
  namespace: string;
  container: string;
}

// The kubelet's shortest back-off.
const NEXT_PULL_MS = 10_000;

/** Waits for a Task's pod to end. Rejects only when the Task's signal aborts. */
export async function waitForTask(
  cluster: Cluster,
  pod: TaskPod,
  task: Task,
  graceMs: number,
  onProgress: (progress: Progress) => void,
): Promise<WaitResult> {
  const watching = new AbortController();
  const options = { signal: task.signal, timeoutMs: Infinity, secrets: task.secrets.values, onProgress };
  const wait = (grace: number): Promise<WaitResult> =>
    waitFor(cluster, { kind: "Pod", ...pod }, { ...options, graceMs: grace });
  if (task.heartbeatSeconds) void beatOnOutput(cluster, pod, task, watching.signal);
  try {
    let result = await wait(graceMs);
    while (isQueued(result.error)) result = await wait(Math.max(graceMs, NEXT_PULL_MS));
    return result;
  } finally {
    watching.abort();
  }
}

/** The kubelet's own limit on pulls is a queue, which a large Map takes longer than any grace to pass. */
function isQueued(error: Envelope | null): boolean {
  return error !== null && failures.is(error, "ErrImagePull") && rootCause(error).name === "PullQpsExceeded";
}

/** A new line in the log is a heartbeat. So is a log that cannot be read, as while the image is pulled. */
async function beatOnOutput(cluster: Cluster, pod: TaskPod, task: Task, signal: AbortSignal): Promise<void> {
  const everyMs = Math.min(((task.heartbeatSeconds ?? 0) * 1000) / 4, 30_000);
  const options = {
    container: pod.container,
    tailLines: 1,
    timestamps: true,
    timeoutMs: everyMs * 2,
    signal,
  };
  for (let last: string | undefined; !signal.aborted; await pause(everyMs, signal)) {
    const line = await cluster.logs(pod, options).catch(() => undefined);
    if (line === undefined || line !== last) task.heartbeat();
    last = line;
  }
}
