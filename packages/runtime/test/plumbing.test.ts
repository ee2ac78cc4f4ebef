import { fstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { signalNumber } from "../src/pipes-and-signals.js";
import { withFile } from "../src/with-file.js";
import { counted, firstFew, lastLines } from "../src/words.js";

test("a real-time signal has its own number, like any other", () => {
  expect(["SIGTERM", "SIGKILL", "SIG34"].map(signalNumber)).toEqual([15, 9, 34]);
});

test("a file is closed when its user throws, and a new one is private", () => {
  const path = join(scratch(), "new");
  let descriptor = -1;
  const fail = (file) => {
    descriptor = file;
    throw new Error("no");
  };
  expect(() => withFile(path, "wx", fail)).toThrow("no");
  expect(() => fstatSync(descriptor)).toThrow("EBADF");
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("counts and lists read as English", () => {
  expect([0, 1, 2].map((count) => counted(count, "report"))).toEqual(["0 reports", "1 report", "2 reports"]);
  expect([2, 3].map((most) => firstFew(["a", "b", "c"], most))).toEqual(["a, b and 1 more", "a, b, c"]);
});

test("an excerpt is a log's last ten lines, each of a bounded length", () => {
  const lines = lastLines(`${"early\n".repeat(20)}${"x".repeat(1000)}\nlast\n\n`).split("\n");
  expect(lines.map(({ length }) => length)).toEqual([...Array(8).fill(5), 300, 4]);
});
