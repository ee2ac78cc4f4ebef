import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { systemClock } from "../time/attempts.js";

export interface Allocation {
  readState(id: string): Promise<string | undefined>;
  id: string;
  parentId?: string;
  /** How long the parent job may stay in one phase. */
  seconds: number;
  /** The same for a parent's reservation, which no global timeout limits. */
  readReservation(parentId: string): Promise<number>;
  pauseMs: number;
  signal: AbortSignal;
}

const ENDED = ["complete", "completed", "cancelled"];

/** Keeps a device for a multi-device job, until that job or the device's own has ended. */
export async function awaitRelease(allocation: Allocation): Promise<Envelope | null> {
  const { readState, readReservation, id, parentId, pauseMs, signal } = allocation;
  let [parentState, since, seconds] = ["unknown", systemClock.now(), allocation.seconds];
  let problem: unknown;
  while (systemClock.now() - since < seconds * 1000) {
    try {
      const [own, parent] = await Promise.all([readState(id), parentId ? readState(parentId) : undefined]);
      if (ENDED.includes(own ?? "") || ENDED.includes(parent ?? "")) return null;
      if (parentId && parent && parent !== parentState) {
        seconds = parent === "reserve" ? await readReservation(parentId) : allocation.seconds;
        [parentState, since] = [parent, systemClock.now()];
      }
      problem = undefined;
    } catch (error) {
      problem = error;
    }
    await systemClock.sleep(pauseMs, signal);
    if (signal.aborted) return null;
  }
  const reason = parentId
    ? `its parent job ${parentId} stayed in the state ${parentState}`
    : "it has no parent job";
  return toEnvelope({
    name: "AllocationTimeout",
    message: `the device was not given back within ${seconds} s: ${reason}`,
    cause: problem,
    phase: "allocate",
    fault: problem ? "infrastructure" : "user",
  });
}
