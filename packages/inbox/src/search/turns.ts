import { pause } from "@failform/runtime/timers";

const LOOK_MS = 3;
const BUSY = 0.5;
// Senders that never stop leave it a twentieth of the time.
const MAX_WAIT_OVER_WORK = 19;

/** Runs steps of background work when the process has nothing else to do. */
export class Turns {
  private lastStepMs = LOOK_MS;

  constructor(private readonly signal: AbortSignal) {}

  /** Resolves to undefined, without the step, once the signal has aborted. */
  async take<Result>(step: () => Promise<Result>): Promise<Result | undefined> {
    await this.waitForLull();
    if (this.signal.aborted) return undefined;
    const began = performance.now();
    const result = await step();
    this.lastStepMs = performance.now() - began;
    return result;
  }

  private async waitForLull(): Promise<void> {
    const deadline = performance.now() + this.lastStepMs * MAX_WAIT_OVER_WORK;
    do {
      const before = performance.eventLoopUtilization();
      await pause(LOOK_MS, this.signal);
      if (performance.eventLoopUtilization(before).utilization < BUSY) return;
    } while (performance.now() < deadline && !this.signal.aborted);
  }
}
