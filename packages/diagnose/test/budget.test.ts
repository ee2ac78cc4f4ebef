import { expect, test, vi } from "vitest";
import { OverBudget, withinBudget } from "../src/budget.js";
import { explain, explainStream } from "../src/index.js";
import { filler } from "./support.js";

const ENDLESS = { name: "Endless", match: "(a|a)+b" };
const LINE = `error: ${"a".repeat(99)}\n`;

test("a diagnosis is stopped inside a pattern, and the next one is not affected", () => {
  const envelope = explain(LINE, { rules: [{ name: "Quick", match: "seats" }, ENDLESS], budgetMs: 1 });
  expect(envelope).toMatchObject({ name: "NoCauseFound", details: { budgetMs: 1001, rule: "Endless" } });
  expect(envelope.code).toBeUndefined();
  expect(explain("error: no space left on device").code).toBe("ENOSPC");
});

test("it is stopped in the early part of a long stream too, which is then closed", async () => {
  let isClosed = false;
  function* endless() {
    try {
      for (yield LINE; ; ) yield filler(1000);
    } finally {
      isClosed = true;
    }
  }
  expect((await explainStream(endless(), { rules: [ENDLESS], budgetMs: 1 })).details.rule).toBe("Endless");
  expect(isClosed).toBe(true);
});

test("work that was kept from the processor is tried again, but not for ever", ({ onTestFinished }) => {
  const usage = vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 0, system: 0 });
  onTestFinished(() => usage.mockRestore());
  const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  let tries = 0;
  expect(withinBudget(500, () => (tries++ === 0 ? stall() : "done"))).toBe("done");
  expect(() => withinBudget(1, stall)).toThrow(OverBudget);
});

test.each([0, -1, Number.NaN])("a budget of %d is refused", (budgetMs) => {
  expect(() => explain("", { budgetMs })).toThrow("budgetMs must be above 0");
});
