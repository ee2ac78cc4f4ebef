import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Timing } from "../attempts.js";
import { failures } from "../failures/table.js";

interface Allocation extends Timing {
  /** Nothing when the server does not know the job. */
  readState(id: string): Promise<string | undefined>;
  id: string;
  parentId?: string;
  /** How long a device is kept for a job that has no parent. */
  seconds: number;
  pauseMs: number;
}

const ENDED = ["complete", "completed", "cancelled"];
// The server shows an agent a parent's state but never its timeouts, so this must outlast any of them.
const ABANDONED_SECONDS = 30 * 86_400;

/** Keeps a device for a multi-device job, until that job or the device's own has ended. */
export async function awaitRelease(allocation: Allocation): Promise<Envelope | null> {
  const { readState, id, parentId, pauseMs, clock, signal } = allocation;
  const seconds = parentId ? ABANDONED_SECONDS : allocation.seconds;
  let [parentState, since] = ["unknown", clock.now()];
  let problem: Envelope | undefined;
  while (clock.now() - since < seconds * 1000) {
    try {
      if (ENDED.includes((await readState(id)) ?? "")) return null;
      const parent = (parentId && (await readState(parentId))) || parentState;
      if (ENDED.includes(parent)) return null;
      if (parent !== parentState) [parentState, since] = [parent, clock.now()];
      problem = undefined;
    } catch (error) {
      problem = toEnvelope(error);
    }
    await clock.sleep(pauseMs, signal);
    if (signal.aborted) return null;
  }
  const reason = parentId
    ? `its parent job ${parentId} stayed in the state ${parentState}`
    : "it has no parent job";
  const message = `the device was not given back within ${seconds} s: ${reason}`;
  const fault = problem ? "infrastructure" : "user";
  return failures.envelope("AllocationTimeout", message, { cause: problem, fault });
}
