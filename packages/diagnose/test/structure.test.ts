import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { filler, fixture, levels, why } from "./support.js";

// The fixtures were recorded from CPython, OpenJDK, Node.js and rustc.
const TRACES = {
  "python-chain.txt": [
    "RuntimeError: cannot start",
    "ValueError: the settings are incomplete",
    "KeyError: 'port'",
  ],
  "python-group.txt": [
    "RuntimeError: batch failed",
    "ExceptionGroup: jobs (2 sub-exceptions)",
    "ValueError: cannot save",
    "OSError: [Errno 28] No space left on device",
  ],
  "java.txt": [
    "java.lang.IllegalStateException: cannot start",
    "java.lang.RuntimeException: java.lang.RuntimeException",
    'java.lang.NumberFormatException: For input string: "80a"',
  ],
  "node-cause.txt": ["Error: cannot start", "TypeError: bad settings", "RangeError: port 99999 is too large"],
  "node-aggregate.txt": [
    "TypeError: fetch failed",
    "AggregateError: AggregateError",
    "Error: connect ECONNREFUSED 127.0.0.1:1",
    "ConnectionRefused: connection to localhost:1 was refused",
  ],
  "rust-panic.txt": ["Panic: assertion `left == right` failed: bad total left: 3 right: 4"],
};

describe.each(Object.entries(TRACES))("%s", (name, expected) => {
  test("becomes a cause chain", () => {
    expect(levels(explain(`${filler(5)}${fixture(name)}exit status 1`))).toEqual(expected);
  });

  test("does so from the journal", () => {
    expect(levels(explain(fixture(name).replace(/^/gm, "Mar 03 10:00:01 web1 shop[9]: ")))).toEqual(expected);
  });

  test("does so from Docker's log file", () => {
    const records = fixture(name)
      .split("\n")
      .map((line) => JSON.stringify({ log: `${line}\n`, stream: "stderr" }));
    expect(levels(explain(records.join("\n")))).toEqual(expected);
  });

  test("does so from a JSON log line", () => {
    const line = JSON.stringify({ level: "error", msg: "the job failed", exception: fixture(name) });
    expect(levels(explain(`${filler(5)}${line}`))).toEqual(["Error: the job failed", ...expected]);
    expect(why(`${filler(5)}${line}`).details.line).toBe(6);
  });
});

test("an exception group keeps every member, and each level its frames", () => {
  const { cause: group } = explain(fixture("python-group.txt"));
  expect(group.errors[1].errors.map(({ name }) => name)).toEqual(["TypeError", "KeyError"]);
  expect(group.errors[0].cause).toMatchObject({
    code: "ENOSPC",
    details: { line: 11 },
    stack: expect.stringContaining("line 2, in inner"),
  });
});

test("of two unrelated tracebacks, the last is read alone", () => {
  const trace = (text) => `Traceback (most recent call last):\n  File "a.py", line 1\n    f()\n${text}\n`;
  expect(levels(explain(`${trace("KeyError: 'a'")}${trace("shop.Closed")}`))).toEqual([
    "shop.Closed: shop.Closed",
  ]);
});

test("a suppressed Java exception stands beside the chain", () => {
  expect(levels(explain(fixture("java.txt")).suppressed[0])).toEqual([
    "java.lang.RuntimeException: close failed",
    "java.io.IOException: stream closed",
  ]);
});

test("a chain of 500 exceptions keeps its top and its root", () => {
  const causes = Array.from(
    { length: 500 },
    (_, n) => `Caused by: a.b.LayerException: layer ${n}\n\tat a.B.c(B.java:1)\n`,
  );
  const found = levels(explain(`a.b.TopException: top\n\tat a.B.c(B.java:1)\n${causes.join("")}`));
  expect([found[0], found.at(-1)]).toEqual(["a.b.TopException: top", "a.b.LayerException: layer 499"]);
});

test("a Go panic has its frames, and the panic that it recovered from", () => {
  const envelope = explain(
    "panic: assignment to entry in nil map [recovered]\n\tpanic: the handler died\n\ngoroutine 1 [running]:\nmain.(*Cart).Add(0xc0001, 0x2)\n\t/app/cart.go:9 +0x1d\nexit status 2",
  );
  expect(levels(envelope)).toEqual(["Panic: the handler died", "Panic: assignment to entry in nil map"]);
  expect(envelope.stack).toBe("    at main.(*Cart).Add (/app/cart.go:9)");
});

test.each([
  [
    "failed to start: load settings: open /etc/shop.yaml: no such file or directory",
    [
      "Error: failed to start",
      "Error: load settings",
      "Error: open /etc/shop.yaml: no such file or directory",
    ],
  ],
  [
    "failed to sync: rpc error: code = Unknown desc = failed to get cart: rpc error: code = NotFound desc = cart 7 does not exist",
    ["Error: failed to sync", "RpcError: failed to get cart", "RpcError: cart 7 does not exist"],
  ],
  [
    "failed to sync: failed to list pods: context deadline exceeded",
    ["Error: failed to sync", "Error: failed to list pods: context deadline exceeded"],
  ],
  [
    "cp: cannot stat 'a: b': No such file or directory",
    ["Error: cp: cannot stat 'a: b': No such file or directory"],
  ],
])("unwraps %s", (line, expected) => {
  expect(levels(explain(line))).toEqual(expected);
});

test("an rpc layer keeps its code", () => {
  expect(why("rpc error: code = NotFound desc = cart 7 does not exist")).toMatchObject({
    name: "RpcError",
    code: "NotFound",
  });
});

test.each([
  "Error: cannot start\n\nCaused by:\n    0: bad settings\n    1: the port is 0\n",
  "error: cannot start\n\nCaused by:\n  bad settings\n\nCaused by:\n  the port is 0\n",
])("reads Rust's list of causes: %j", (log) => {
  expect(levels(explain(log))).toEqual([
    "Error: cannot start",
    "Error: bad settings",
    "Error: the port is 0",
  ]);
});

test("reads a panic of an older Rust", () => {
  expect(why("thread 'main' panicked at 'the port is 0', src/main.rs:2:5")).toMatchObject({
    message: "the port is 0",
    details: { location: "src/main.rs:2:5" },
  });
});

test.each([
  [
    '{"level":50,"msg":"cannot save","err":{"type":"SaveError","message":"it is locked"}}',
    ["Error: cannot save", "SaveError: it is locked"],
  ],
  [
    '{"severity":"ERROR","message":"cannot save","error":"it is locked"}',
    ["Error: cannot save", "Error: it is locked"],
  ],
  [
    'time="2026-03-03T10:00:01Z" level=fatal msg="cannot save" error="it is \\"locked\\""',
    ["Error: cannot save", 'Error: it is "locked"'],
  ],
  ['{"log":"error: it is locked\\n","stream":"stderr"}', ["Error: error: it is locked"]],
  ['{"MESSAGE":"error: it is locked","PRIORITY":"6"}', ["Error: error: it is locked"]],
])("reads the record %s", (line, expected) => {
  expect(
    levels(explain(`{"level":"info","msg":"up"}\n${line}\n{"level":"info","msg":"failed jobs are kept"}`)),
  ).toEqual(expected);
});

test("a failed test is caused by its assertion", () => {
  expect(levels(explain("--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: total = 3, want 4\nFAIL"))).toEqual(
    ["TestFailed: FAIL: TestTotal (0.00s)", "Error: cart_test.go:9: total = 3, want 4"],
  );
});

describe("a Python script whose command failed", () => {
  const traceback = `Traceback (most recent call last):
  File "flash.py", line 2, in <module>
subprocess.CalledProcessError: Command '['cp', 'a.img', 'b']' returned non-zero exit status 1.
`;
  const passedOn =
    "subprocess.CalledProcessError: Command '['cp', 'a.img', 'b']' returned non-zero exit status 1.";

  test("is caused by the command's last complaint", () => {
    const log = `fetching the image\ncp: cannot stat 'a.img': No such file or directory\nexit status 1\n${traceback}`;
    expect(levels(explain(log))).toEqual([
      passedOn,
      "Error: cp: cannot stat 'a.img': No such file or directory",
    ]);
  });

  test("is not blamed on an error that other work followed", () => {
    expect(levels(explain(`error: cannot open the cache\nfetching the image\n${traceback}`))).toEqual([
      passedOn,
    ]);
  });

  test("follows only a few scripts that ran each other", () => {
    expect(levels(explain(traceback.repeat(500)))).toHaveLength(4);
  });
});

test("a message that a tool wrapped is read to the end of its sentence", () => {
  const log = `CMake Error at CMakeLists.txt:3 (message):
  The toolchain for this board was not given, and the only one that is
  installed targets another processor.
  Read the manual.
`;
  expect(explain(log).message).toMatch(/only one that is installed targets another processor\.$/);
});

test("each level of a .NET exception has its own frames", () => {
  const log = `Shop.StartException: cannot start
 ---> System.InvalidOperationException: the licence has run out
   at Shop.Licence.Check() in /src/Licence.cs:line 4
   --- End of inner exception stack trace ---
   at Shop.App.StartAsync() in /src/App.cs:line 9
--- End of stack trace from previous location ---
   at Program.Main()
`;
  expect(explain(log)).toMatchObject({
    stack: "    at Shop.App.StartAsync() in /src/App.cs:line 9\n    at Program.Main()",
    cause: { stack: "    at Shop.Licence.Check() in /src/Licence.cs:line 4" },
  });
});
