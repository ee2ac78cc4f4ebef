import { execFileSync } from "node:child_process";
import { root } from "@failform/test-support/executables";
import { afterEach, expect, test, vi } from "vitest";
import { OverBudget, withinHardBudget } from "../src/budget.js";
import { explain, explainStream } from "../src/index.js";
import { filler } from "./support.js";
import { TRACES } from "./traces.js";

const ENDLESS = { name: "Endless", match: "(a|a)+b" };
const LINE = `error: ${"a".repeat(99)}\n`;

/** On a loaded machine, a diagnosis would otherwise start again twice, and take seven times as long. */
const neverKeptWaiting = () =>
  vi.spyOn(process, "cpuUsage").mockImplementation(() => ({ user: performance.now() * 1000, system: 0 }));

afterEach(() => vi.restoreAllMocks());

test("a diagnosis is stopped inside a pattern, and the next one is not affected", () => {
  neverKeptWaiting();
  const envelope = explain(LINE, { rules: [{ name: "Quick", match: "seats" }, ENDLESS], budgetMs: 1 });
  expect(envelope).toMatchObject({ name: "NoCauseFound", details: { budgetMs: 1001, rule: "Endless" } });
  expect(envelope.code).toBeUndefined();
  expect(explain("error: no space left on device").code).toBe("ENOSPC");
});

test("it is stopped in the early part of a long stream too, which is then closed", async () => {
  neverKeptWaiting();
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

test("work that was kept from the processor is tried again, but not for ever", () => {
  vi.spyOn(process, "cpuUsage").mockReturnValue({ user: 0, system: 0 });
  const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  let tries = 0;
  expect(withinHardBudget(500, () => (tries++ === 0 ? stall() : "done"))).toBe("done");
  expect(() => withinHardBudget(1, stall)).toThrow(OverBudget);
});

test.each([0, -1, Number.NaN])("a budget of %d is refused", (budgetMs) => {
  expect(() => explain("", { budgetMs })).toThrow("budgetMs must be above 0");
});

test("a diagnosis without rules is stopped too", () => {
  const trace = TRACES.Python(2000, 1);
  expect(explain(trace, { budgetMs: 0.001 })).toMatchObject({
    name: "NoCauseFound",
    details: { budgetMs: 0.001 },
  });
  expect(explain(trace).name).not.toBe("NoCauseFound");
});

test("a process that has no file descriptor left still gets its answer", () => {
  const script = `import { openSync, writeSync } from "node:fs";
    import { explain } from "@failform/diagnose";
    try { for (;;) openSync("/dev/null"); } catch {}
    for (const rules of [[], [{ name: "NoWidget", match: "widget" }]])
      writeSync(1, explain("error: no widget", { rules }).name + " ");`;
  const args = ["-c", 'ulimit -n 256; exec "$0" --input-type=module -e "$1"', process.execPath, script];
  expect(execFileSync("sh", args, { cwd: root, encoding: "utf8" })).toBe("Error NoWidget ");
});
