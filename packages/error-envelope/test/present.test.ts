import { describe, expect, it } from "vitest";
import { Failure, render, rootCause, summarize, toEnvelope } from "../src/index.js";

const level = (name, message, more) => ({ name, message, cause: null, phase: null, ...more });
const guess = level("FinalizationFailed", "error: mkdir(boot/loader.1): Operation not permitted");
const drift = level("UnexpectedOnDiskState", "unexpected state", {
  phase: "validate",
  errors: [
    level("KernelArgumentsMissing", "missing [foo=bar]", { possibleCause: guess }),
    level("FileMissing", "no /etc/a"),
  ],
});

it("finds the root through causes and first members, never through a possible cause", () => {
  expect(rootCause(drift)).toBe(drift.errors[0]);
  expect(
    rootCause(new Error("a", { cause: new AggregateError([new Error("b"), new Error("c")]) })).message,
  ).toBe("b");
});

describe("summarize", () => {
  it("gives the top, the root and the guess", () => {
    expect(summarize(drift)).toBe(
      `UnexpectedOnDiskState: unexpected state caused by KernelArgumentsMissing: missing [foo=bar]; possible root cause: ${guess.message}`,
    );
  });

  it("does not repeat a root that the top already says", () => {
    expect(summarize(new Error("cannot save:\n disk full", { cause: new Error("disk full") }))).toBe(
      "cannot save: disk full",
    );
  });

  it("cuts the top before the root", () => {
    const root = "the real reason ".repeat(12).trim();
    const line = summarize(new Failure("Top", "blah ".repeat(900), { cause: root }));
    expect(line).toHaveLength(300);
    expect(line).toMatch(/^Top: blah/);
    expect(line.endsWith(` caused by ${root}`)).toBe(true);
  });
});

describe("render", () => {
  it("shows the chain, then what else failed", () => {
    const failure = new Failure("DeployFailed", "web did not start", {
      phase: "deploy",
      suppressed: [level("RollbackFailed", "v1 is gone")],
      cause: level("CommandFailed", "exited", {
        details: { exitCode: 1 },
        cause: level("NoSpace", "disk full", { retryable: false, excerpt: "a\nb", hint: "free some" }),
      }),
    });
    expect(render(failure).split("\n")).toEqual([
      "DeployFailed: web did not start",
      "  phase: deploy",
      "caused by: CommandFailed: exited",
      "  exitCode: 1",
      "root cause: NoSpace: disk full",
      "  retry: will not help",
      "  │ a",
      "  │ b",
      "  hint: free some",
      "also failed: RollbackFailed: v1 is gone",
    ]);
  });

  it("labels a guess as a guess, under its member", () => {
    expect(render(drift)).toContain(
      "  - KernelArgumentsMissing: missing [foo=bar]\n    possible root cause: FinalizationFailed: error",
    );
  });

  it("shows stacks and colour only when asked, and never the failure's own escape codes", () => {
    const error = new Error("x");
    expect(render(error)).toBe("Error: x");
    expect(render(error, { verbose: true })).toContain("present.test");
    expect(render(error, { color: true })).toBe("\x1b[1;31mError: x\x1b[0m");
    expect(render(level("A", "\x1b[2Jb"))).toBe("A: b");
  });

  it("wraps to the width and loses nothing", () => {
    const lines = render(level("A", `${"word ".repeat(30)}${"x".repeat(100)}`), { width: 40 }).split("\n");
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(40);
    expect(lines.join("").replaceAll(" ", "")).toBe(`A:${"word".repeat(30)}${"x".repeat(100)}`);
  });
});

describe("a guess", () => {
  const guess = level("Error", "the shelf cracked", {
    guessed: true,
    possibleCause: level("Error", "the glaze ran"),
  });
  const failed = level("CommandFailed", "fire exited with code 1", { cause: guess });

  it("is never called a cause", () => {
    expect(summarize(failed)).toBe(
      "CommandFailed: fire exited with code 1; best guess: the shelf cracked; next best: the glaze ran",
    );
    expect(render(failed).split("\n")).toEqual([
      "CommandFailed: fire exited with code 1",
      "best guess: the shelf cracked",
      "  next best: the glaze ran",
    ]);
  });

  it("keeps its room in a summary, at the cost of the next best", () => {
    expect(summarize(failed, 75)).toBe(
      "CommandFailed: fire exited with code 1; best guess: the shelf cracked",
    );
    for (let length = 1; length < 100; length++)
      expect(summarize(failed, length).length).toBeLessThanOrEqual(length);
  });
});

describe("an excerpt's own line", () => {
  const failure = { name: "A", message: "b", cause: null, phase: null, excerpt: "a\nb\nc", excerptLine: 2 };

  it("is marked, and numbered where its number is known", () => {
    expect(render(failure)).toBe("A: b\n    │ a\n  > │ b\n    │ c");
    expect(render({ ...failure, details: { line: 9 } })).toContain("     8 │ a\n  >  9 │ b\n    10 │ c");
  });

  it("is forgotten when the excerpt is cut", () => {
    const cut = toEnvelope({ ...failure, excerpt: "a\n".repeat(400) }, { maxBytes: 512 });
    expect(cut.omitted.excerpt).toBeGreaterThan(0);
    expect(cut.excerptLine).toBeUndefined();
    expect(toEnvelope({ ...failure, excerpt: "a\n".repeat(40_000) }).excerptLine).toBeUndefined();
  });
});
