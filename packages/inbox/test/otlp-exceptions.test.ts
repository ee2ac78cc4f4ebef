import { recognise } from "@failform/diagnose";
import { fingerprint } from "@failform/error-envelope";
import { expect, test } from "vitest";
import { exception, log, span, startOtlp } from "./otlp-requests.js";

const lines = (...all) => all.join("\n");
const top = (frame) => expect.stringMatching(new RegExp(`^\\s*[^\\n]*${frame}`));

async function reportFor(values, body = "it failed") {
  const { logs, reports } = await startOtlp();
  await logs([log(body, values)]);
  return (await reports())[0];
}

const PYTHON = lines(
  "Traceback (most recent call last):",
  '  File "/app/orders.py", line 9, in load',
  "    return find(id)",
  '  File "/app/db.py", line 4, in find',
  "    return rows[id]",
  "KeyError: 'x'",
  "",
  "The above exception was the direct cause of the following exception:",
  "",
  "Traceback (most recent call last):",
  '  File "/app/orders.py", line 11, in load',
  "    raise Missing(id) from error",
  "orders.Missing: no such order",
);

test.each([
  ["Python", "Missing", PYTHON, "in load", { name: "KeyError", stack: top("in find") }],
  [
    "Java",
    "shop.Missing",
    lines(
      "shop.Missing: no such order",
      "\tat shop.Orders.load(Orders.java:11)",
      "Caused by: java.lang.IllegalStateException: closed",
      "\tat shop.Db.find(Db.java:4)",
      "\t... 1 more",
    ),
    "Orders.load",
    { name: "java.lang.IllegalStateException", message: "closed", stack: top("Db.find") },
  ],
  [
    ".NET",
    "Shop.Missing",
    lines(
      "Shop.Missing: no such order",
      " ---> System.InvalidOperationException: closed",
      "   at Shop.Db.Find(Int32 id) in /src/Db.cs:line 4",
      "   --- End of inner exception stack trace ---",
      "   at Shop.Orders.Load(Int32 id) in /src/Orders.cs:line 11",
    ),
    "Orders.Load",
    { name: "System.InvalidOperationException", stack: top("Db.Find") },
  ],
  [
    "Ruby",
    "Shop::Missing",
    lines(
      "/app/orders.rb:11:in 'Orders#load': no such order (Shop::Missing)",
      "\tfrom /app/main.rb:3:in '<main>'",
      "/app/db.rb:4:in 'Db#find': closed (IOError)",
      "\tfrom /app/orders.rb:9:in 'Orders#load'",
    ),
    "Orders#load",
    { name: "IOError", stack: top("Db#find") },
  ],
  [
    "PHP",
    "Shop\\Missing",
    lines(
      "Shop.Missing: no such order",
      "\tat Shop.Orders.load(Orders.php:11)",
      "Caused by: LogicException: closed",
      "\tat Shop.Db.find(Db.php:4)",
    ),
    "Orders.load",
    { name: "LogicException", message: "closed", stack: top("Db.find") },
  ],
  [
    "a Node.js logger",
    "Error",
    lines(
      "Error: no such order",
      "    at load (/app/orders.js:11:3)",
      "caused by: RangeError: closed",
      "    at find (/app/db.js:4:3)",
    ),
    "at load",
    { name: "RangeError", message: "closed", stack: top("at find") },
  ],
  [
    "any class in Node.js",
    "Boom",
    lines("Boom: no such order", "    at load (/app/orders.js:11:3)"),
    "at load",
    null,
  ],
  [
    "Go",
    "*main.Missing",
    lines(
      "goroutine 1 [running]:",
      "go.opentelemetry.io/otel/sdk/trace.recordStackTrace()",
      "\t/src/otel/span.go:5 +0x34",
      "main.(*Orders).load(0xc000, {0x1, 0x2})",
      "\t/app/orders.go:11 +0x1d",
    ),
    "at main.\\(\\*Orders\\).load \\(/app/orders.go:11\\)",
    null,
  ],
  [
    "an unknown runtime",
    "Missing",
    lines("(orders) load/1", "fatal: connection refused", "(main) run/0"),
    "load/1",
    null,
  ],
])(
  "the stacktrace of %s gives frames and causes under the stated exception",
  async (_, type, text, frame, cause) => {
    const { data } = await reportFor(exception(type, "no such order", text));
    expect(data).toMatchObject({
      name: type,
      message: "no such order",
      excerpt: "it failed",
      stack: top(frame),
      cause,
    });
  },
);

test("a trace that a message only quotes gives the exception neither its frames nor its causes", async () => {
  const message = `the worker said:\n${PYTHON}`;
  const { data } = await reportFor(
    exception("Error", message, `Error: ${message}\n    at ask (/app/worker.js:1:1)`),
  );
  expect(data).toMatchObject({
    name: "Error",
    message,
    stack: "    at ask (/app/worker.js:1:1)",
    cause: null,
  });
});

test("a Java cause with no frames of its own is read, with what was suppressed", async () => {
  const text = lines(
    "a.OuterException: a.InnerException: one",
    "two",
    "\tat a.B.c(B.java:1)",
    "\tSuppressed: a.CloseException: stuck",
    "\t\t... 1 more",
    "Caused by: a.InnerException: one",
    "two",
    "\t... 1 more",
  );
  const { data } = await reportFor(exception("a.OuterException", "a.InnerException: one\ntwo", text));
  expect(data).toMatchObject({
    cause: { name: "a.InnerException", message: "one two" },
    suppressed: [{ name: "a.CloseException" }],
  });
});

test("the code that Node's SDK gives as the type is a code", async () => {
  const { data } = await reportFor(
    exception("ERR_X", "too big", "RangeError [ERR_X]: too big\n    at f (/a.js:1:1)"),
  );
  expect(data).toMatchObject({ name: "RangeError", code: "ERR_X", message: "too big" });
});

test("a traceback in the body is the cause of the line above it", async () => {
  const { data } = await reportFor({}, `the job failed\n${PYTHON}`);
  expect(data).toMatchObject({
    name: "LoggedError",
    message: "the job failed",
    cause: { cause: { name: "KeyError" } },
  });
});

test("an error in a map is read, in the attributes or the body, and a mere flag is not", async () => {
  const err = { type: "TypeError", message: "no name", stack: "TypeError: no name\n    at f (/a.js:1:1)" };
  const expected = { name: "TypeError", message: "no name", stack: top("at f"), excerpt: "it failed" };
  expect((await reportFor({ err })).data).toMatchObject(expected);
  expect((await reportFor({}, { msg: "it failed", err })).data).toMatchObject(expected);
  expect((await reportFor({ error: true })).data).toMatchObject({ message: "it failed", cause: null });
});

test.each([
  ["dial tcp 127.0.0.1:5432: connect: connection refused", recognise("connect ECONNREFUSED 127.0.0.1:5432")],
  ["the plan of this tenant has run out", new Error("the plan of this tenant has run out")],
])("however Go wraps or logs %s, it is one cause", async (message, same) => {
  const { logs, traces, causes } = await startOtlp();
  const wrapped = `check out: load the order: ${message}`;
  await traces(
    [exception("*errors.errorString", message), exception("*fmt.wrapError", wrapped)].map((each) =>
      span({ exceptions: [each] }),
    ),
  );
  await logs([log("it failed", { error: wrapped }), log("it failed", { err: message })]);
  expect(await causes()).toMatchObject([{ fingerprint: fingerprint(same), count: 4 }]);
});
