import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { rootCause } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { explain, explainStream } from "../src/index.js";
import { filler, levels, why } from "./support.js";
import { ROOT, rustPanic, TRACES } from "./traces.js";

const PARTIAL = /^Only a part of this trace could be read/;
const inLog = (trace) =>
  `error: cannot warm the cache\n${filler(60)}${trace}the worker aborted\nexit status 1\n`;
const UNHURRIED = { budgetMs: Infinity };
const whole = { message: expect.stringContaining(ROOT) };

describe.each(Object.entries(TRACES))("%s", (name, trace) => {
  // The indentation of Node.js grows with each level.
  test.each([name === "Node.js" ? [400, 7] : [3500, 1], [3, 3500]])(
    "gives the root of %i levels with %i frames each",
    async (depth, frames) => {
      const log = inLog(trace(depth, frames));
      const envelope = explain(log, UNHURRIED);
      expect(rootCause(envelope)).toMatchObject(whole);
      expect(rootCause(envelope).hint).toBeUndefined();
      expect(levels(envelope).join()).toContain("level 0");
      expect(await explainStream([gzipSync(log)], UNHURRIED)).toEqual(envelope);
    },
  );
});

test("a Rust panic is not lost above its frames", () => {
  expect(why(inLog(rustPanic(3500)))).toMatchObject({ name: "Panic", message: ROOT });
});

test("a long chain says how many levels were left out", () => {
  let level = explain(TRACES.Java(1500, 1));
  while (!level.omitted) level = level.cause;
  expect(level).toMatchObject({ message: "level 11", omitted: { cause: 1476 } });
});

test.each(["Java", "Python", "Node.js"])("a message of many lines does not end a chain of %s", (name) => {
  const log = TRACES[name](3, 2).replace(
    /^( *).*level 1$/m,
    (line, indent) => line + `\n${indent}select 1`.repeat(500),
  );
  expect(levels(explain(log))).toHaveLength(3);
  expect(why(log)).toMatchObject(whole);
});

test("the top message of a JVM trace may have many lines too", () => {
  expect(why(TRACES.Java(3, 2).replace("level 0", `level 0${"\n  and x".repeat(500)}`))).toMatchObject(whole);
});

describe("a circular reference of the JVM", () => {
  const trace = (...lines) => lines.map((line) => `${line}\n\t\tat a.B.c(B.java:1)\n`).join("");
  const top = 'Exception in thread "main" a.TopException: top';

  test("to a level above it ends the chain", () => {
    const log = `${trace(top, "Caused by: a.RootException: root")}Caused by: [CIRCULAR REFERENCE: a.TopException: top]`;
    expect(levels(explain(log))).toEqual(["a.TopException: top", "a.RootException: root"]);
  });

  test("to a suppressed exception goes on with that one's causes", () => {
    const printed = trace(top, "\tSuppressed: a.MidException: mid", "\tCaused by: a.RootException: root");
    expect(levels(explain(`${printed}Caused by: [CIRCULAR REFERENCE: a.MidException: mid]`))).toEqual([
      "a.TopException: top",
      "a.MidException: mid",
      "a.RootException: root",
    ]);
  });
});

test("a Java class may be in no package", () => {
  expect(
    levels(explain(TRACES.Java(2, 1).replaceAll("java.lang.IllegalStateException", "Main$Boom"))),
  ).toEqual(["Main$Boom: level 0", `Main$Boom: ${ROOT}`]);
});

test("a suppressed exception may have a chain of any length", () => {
  const causes = TRACES.Java(12_000, 1)
    .replace(/^.*"main"/, "Suppressed:")
    .replace(/^(?=.)/gm, "\t");
  const envelope = explain(
    `Exception in thread "main" a.TopException: top\n\tat a.B.c(B.java:1)\n${causes}`,
    UNHURRIED,
  );
  expect(rootCause(envelope.suppressed[0])).toMatchObject(whole);
});

describe("when a part of the trace is out of sight", () => {
  const lastLines = (text, count) => text.split("\n").slice(-count).join("\n");

  test.each(["Java", "Node.js", ".NET", "Rust"])("its last lines still give the root of %s", (name) => {
    const log = TRACES[name](300, 1).replace("level 200", "cannot load level 200");
    expect(why(lastLines(log, log.split("\n").length - 100))).toMatchObject(whole);
  });

  test.each(["Python", "Go"])("the last lines of %s, which prints the root first, say so", (name) => {
    expect(why(lastLines(TRACES[name](300, 1), 102)).hint).toMatch(PARTIAL);
  });

  test.each([
    ["Java", 30_000],
    ["Python", 20_000],
    ["Node.js", 1500],
    ["Go", 100_000],
    [".NET", 30_000],
    ["Rust", 150_000],
  ])("%s of several megabytes gives its root, or says so", (name, depth) => {
    const { message, hint } = why(TRACES[name](depth, 1), UNHURRIED);
    expect(message === ROOT || PARTIAL.test(hint), message).toBe(true);
  });

  test("the levels that Node.js does not print are not taken for a root", () => {
    let error = new Error(ROOT);
    for (let n = 9; n >= 0; n--) error = new Error(`level ${n}`, { cause: error });
    expect(why(inspect(error))).toMatchObject({ message: "level 2", hint: expect.stringMatching(PARTIAL) });
  });
});
