import { describe, expect, it } from "vitest";
import { Failure, fingerprint, render, rootCause, summarize } from "../src/index.js";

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

describe("fingerprint", () => {
  const of = (message) => fingerprint(level("E", message));

  it("depends on the root alone, and is stable between releases", () => {
    expect(fingerprint(new Error("top", { cause: level("E", "disk full") }))).toBe(of("disk full"));
    expect(fingerprint(level("E", "disk full", { possibleCause: guess, phase: "a" }))).toBe(of("disk full"));
    expect(fingerprint(level("Other", "disk full"))).not.toBe(of("disk full"));
    expect(of("disk full")).toMatchInlineSnapshot(`"1:3d78ed9f2f4980b0"`);
  });

  it.each([
    ["failed at 2026-01-02T03:04:05.678Z", "failed at 2027-11-12T13:14:15+01:00"],
    ["Jan  2 03:04:05 failed", "Feb 12 13:14:15 failed"],
    ["job 0b9c1f3e-1111-4222-8333-444455556666 failed", "job 7a7a7a7a-aaaa-4bbb-8ccc-ddddeeeeffff failed"],
    ['pod "web-7d9f8b6c5-x2k4p" crashed', 'pod "web-5c6b7d8f9d-qqz7w" crashed'],
    ['pod "web-6849756784-x2k4p" crashed', 'pod "web-5c6b7d8f9d-qqz7w" crashed'],
    ["pod agent-x2k4p: evicted", "pod agent-b7wzn: evicted"],
    ["pod floe-web-0a1b2c3d crashed", "pod floe-web-99ffee11 crashed"],
    ["read tcp 10.0.0.5:43210->10.0.0.1:5432: reset", "read tcp 10.0.0.6:51234->10.0.0.1:5432: reset"],
    ["E0102 03:04:05.678 sync failed", "E1130 13:14:15.000 sync failed"],
    ["failed time:2026-01-02T03:04:05Z", "failed time:2026-02-03T04:05:06Z"],
    ["Killed process 77 (web) anon-rss:1024kB", "Killed process 912 (web) anon-rss:20480kB"],
    ["cannot open /tmp/tmpabcdefgh/out", "cannot open /tmp/tmpzyxwvuts/out"],
    ["0/3 nodes are available: 3 Insufficient cpu.", "0/12 nodes are available: 12 Insufficient cpu."],
    ["mkdir(boot/loader.0): denied", "mkdir(boot/loader.1): denied"],
    ["low on memory, available: 91234Ki.", "low on memory, available: 512Ki."],
    ["call req_01HZX3K9V8T7Q2 failed", "call req_9aB3cD4eF5gH6iJ7 failed"],
    ["timed out after 30.2s", "timed out after 1m2s"],
    ["sshd[812]: pid 77 died at 0x7ffe12", "sshd[90211]: pid 4021 died at 0x10"],
    ["request id=a81 for order 123456 failed", "request id=zz9 for order 99887 failed"],
    ["cannot open /tmp/build-Ab3xQ/out", "cannot open /tmp/build-zzYt1/out"],
  ])("takes %j and %j for one fault", (a, b) => {
    expect(of(a)).toBe(of(b));
  });

  it.each([
    ['image "web:9" was not found', 'image "web:10" was not found'],
    ['image "web:3f2a9c1d" was not found', 'image "web:77aa00bb" was not found'],
    ['image "web:2026-01-02" was not found', 'image "web:2026-01-03" was not found'],
    [
      'image "web@sha256:0123456789abcdef" was not found',
      'image "web@sha256:fedcba9876543210" was not found',
    ],
    ["connect ECONNREFUSED 10.0.0.1:5432", "connect ECONNREFUSED 10.0.0.2:5432"],
    ["connect ECONNREFUSED 127.0.0.1:45432", "connect ECONNREFUSED 127.0.0.1:45000"],
    ["connect to host db port 5432: refused", "connect to host db port 6379: refused"],
    ['image "web:sha-3f2a9c1d" was not found', 'image "web:sha-77aa00bb" was not found'],
    ['image "web:v1.2-20260102" was not found', 'image "web:v1.2-20260103" was not found'],
    ['image "web:main-2026-01-02" was not found', 'image "web:main-2026-01-03" was not found'],
    ["Connect call failed ('10.0.0.1', 5432)", "Connect call failed ('10.0.0.1', 6379)"],
    ['service "db-pgsql" not found', 'service "db-mssql" not found'],
    ["exited with code 1", "exited with code 137"],
    ["job backup1 failed", "job restore2 failed"],
    ["cannot open /tmp/config.yaml", "cannot open /tmp/data.csv"],
    ["status 502", "status 404"],
  ])("tells %j from %j", (a, b) => {
    expect(of(a)).not.toBe(of(b));
  });
});
