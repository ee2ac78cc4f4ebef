import { onTestFinished, vi } from "vitest";
import { waitFor } from "../../src/index.js";

export function fakeClock(...more) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", ...more] });
  onTestFinished(() => vi.useRealTimers());
}

/** `waitFor` on a clock that stands still until the wait has had its first look, and then passes its nearest limit. */
export async function waitSkipping(cluster, target, options = {}) {
  const { timeoutMs, graceMs, settleMs = 3000 } = options;
  let skip = () => vi.advanceTimersByTime(Math.min(...[timeoutMs, graceMs, settleMs].filter(Boolean)));
  fakeClock();
  try {
    return await waitFor(cluster, target, {
      ...options,
      onProgress(step) {
        options.onProgress?.(step);
        queueMicrotask(skip);
        skip = () => {};
      },
    });
  } finally {
    vi.useRealTimers();
  }
}
