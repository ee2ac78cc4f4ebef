import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { processExists } from "../src/processes.js";

test("a process exists until it has ended", () => {
  expect([processExists(process.pid), processExists(spawnSync("true").pid)]).toEqual([true, false]);
});

test("one that this user may not signal exists too", () => {
  // Root may signal any, so the refusal is played.
  const kill = vi.spyOn(process, "kill").mockImplementation(() => {
    throw Object.assign(new Error("kill EPERM"), { code: "EPERM" });
  });
  onTestFinished(() => kill.mockRestore());
  expect(processExists(process.pid)).toBe(true);
});
