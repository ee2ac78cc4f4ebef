import { expect, onTestFinished, test, vi } from "vitest";
import { retryAfterMs } from "../src/retry-after.js";

test.each([
  ["2", 2000],
  ["Thu, 01 Jan 2026 00:00:30 GMT", 30_000],
  ["Wed, 31 Dec 2025 23:00:00 GMT", undefined],
  ["0", undefined],
  ["soon", undefined],
  [undefined, undefined],
])("Retry-After: %s is a wait of %s ms", (header, ms) => {
  vi.useFakeTimers({ now: Date.UTC(2026, 0, 1) });
  onTestFinished(() => void vi.useRealTimers());
  expect(retryAfterMs(header)).toBe(ms);
});
