import { describe, expect, test, vi } from "vitest";
import { runWorkflow } from "../src/index.js";
import { errorOf, failing, machine, only, outputOf, resources, runQuickly, task } from "./workflows.js";

const catching = (state, ErrorEquals) =>
  machine({
    Work: { ...state, Catch: [{ ErrorEquals, Next: "Caught" }], End: true },
    Caught: { Type: "Succeed" },
  });
const toState = (Next) => ({ Catch: [{ ErrorEquals: ["States.ALL"], Next }] });

describe("Retry", () => {
  test("by default retries three times, after 1, 2 and 4 seconds", async () => {
    const run = await runQuickly(only(failing("Busy", { Retry: [{ ErrorEquals: ["Busy"] }] })));
    expect(run).toMatchObject({ delays: [1, 2, 4], seconds: 7, timers: 0 });
    expect(run.error).toMatchObject({
      name: "Busy",
      message: "Busy happened",
      phase: "Only",
      details: { attempts: 4 },
    });
  });

  test("MaxDelaySeconds caps the delay, and FULL jitter draws below it", async () => {
    const retrier = { ErrorEquals: ["Busy"], IntervalSeconds: 2, BackoffRate: 3, MaxDelaySeconds: 10 };
    expect((await runQuickly(only(failing("Busy", { Retry: [retrier] })))).delays).toEqual([2, 6, 10]);
    const { delays } = await runQuickly(
      only(failing("Busy", { Retry: [{ ...retrier, JitterStrategy: "FULL" }] })),
    );
    expect(delays.map((delay, index) => delay < [2, 6, 10][index])).toEqual([true, true, true]);
  });

  test("each retrier keeps its own count, and a spent one does not hand on to the next", async () => {
    const names = ["A", "B", "A", "A", "B"];
    const Retry = [
      { ErrorEquals: ["A"], MaxAttempts: 2 },
      { ErrorEquals: ["States.ALL"], IntervalSeconds: 10 },
    ];
    const run = await runQuickly(only(task("test://next", { Retry })), {
      resources: { test: () => Promise.reject({ Error: names.shift() }) },
    });
    expect(run).toMatchObject({ delays: [1, 10, 2], error: { name: "A" } });
  });

  test("the context counts the retries", async () => {
    const state = task("test://third", {
      Parameters: { "n.$": "$$.State.RetryCount" },
      Retry: [{ ErrorEquals: ["Error"] }],
    });
    const third = ({ input }) => (input.n < 2 ? Promise.reject(new Error("not yet")) : input);
    expect((await runQuickly(only(state), { resources: { test: third } })).output).toEqual({ n: 2 });
  });
});

describe("matching", () => {
  test.each([
    ["Busy", "States.ALL", true],
    ["Busy", "States.TaskFailed", true],
    ["Busy", "busy", false],
    ["States.Timeout", "States.ALL", true],
    ["States.Timeout", "States.TaskFailed", false],
    ["States.Runtime", "States.ALL", false],
    ["States.Runtime", "States.Runtime", false],
    ["ErrImagePull", "ImagePullBackOff", true],
    ["ImagePullBackOff", "ErrImagePull", true],
  ])("%s caught by %s: %s", async (name, catcher, isCaught) => {
    const { status } = await runWorkflow(catching(failing(name), [catcher]), { resources });
    expect(status).toBe(isCaught ? "succeeded" : "failed");
  });

  test("a catcher gets exactly Error and Cause, uncut, in the raw input", async () => {
    const Cause = `password=${"x".repeat(100_000)}`;
    const definition = catching(task("test://fail", { InputPath: "$.thrown" }), ["Long"]);
    definition.States.Work.Catch[0].ResultPath = "$.thrown";
    const output = await outputOf(
      definition,
      { kept: 1, thrown: { Error: "Long", Cause, More: 1 } },
      { resources },
    );
    expect(output).toStrictEqual({ kept: 1, thrown: { Error: "Long", Cause } });
  });

  test("a JSONata catcher has its own Output and Assign", async () => {
    const Catch = [
      { ErrorEquals: ["A"], Output: "{% $states.errorOutput.Error %}", Assign: { n: 1 }, Next: "Show" },
    ];
    const definition = machine(
      {
        Work: task("test://fail", {
          Arguments: { Error: "A" },
          Output: "unused",
          Assign: { n: 2 },
          Catch,
          End: true,
        }),
        Show: { Type: "Succeed", Output: "{% [$states.input, $n] %}" },
      },
      { QueryLanguage: "JSONata" },
    );
    expect(await outputOf(definition, {}, { resources })).toEqual(["A", 1]);
  });

  test("an oversized result is DataLimitExceeded, which States.ALL catches, unless the limit is lifted", async () => {
    const options = { resources: { test: () => "é".repeat(2 ** 17) } };
    const definition = catching(task("test://large"), ["States.ALL"]);
    expect(await outputOf(definition, {}, options)).toMatchObject({ Error: "States.DataLimitExceeded" });
    expect(await outputOf(definition, {}, { ...options, maxPayloadBytes: Infinity })).toHaveLength(2 ** 17);
  });

  test("a payload of exactly 256 KiB passes", async () => {
    expect(await outputOf(only({ Type: "Pass" }), "x".repeat(2 ** 18 - 2))).toHaveLength(2 ** 18 - 2);
    expect((await errorOf(only({ Type: "Pass" }), "x".repeat(2 ** 18 - 1))).name).toBe(
      "States.DataLimitExceeded",
    );
  });
});

describe("the envelope", () => {
  const giveUp = { Type: "Fail", Error: "GaveUp", Cause: "no luck" };

  test("a bare Fail fails, and names its state", async () => {
    expect(await errorOf(machine({ Stop: { Type: "Fail" } }))).toEqual({
      name: "WorkflowFailed",
      message: 'the workflow failed in state "Stop"',
      phase: "Stop",
      cause: null,
      details: { attempts: 1, path: "Stop" },
    });
  });

  test("a Fail reached through a Catch and a cleanup keeps the first failure", async () => {
    const definition = machine({
      Work: failing("First", { ...toState("Undo"), End: true }),
      Undo: failing("Second", { ...toState("Tell"), Next: "Tell" }),
      Tell: task("test://echo", { Next: "Stop" }),
      Stop: giveUp,
    });
    expect(await errorOf(definition, {}, { resources })).toMatchObject({
      name: "GaveUp",
      message: "no luck",
      phase: "Stop",
      cause: { name: "First", phase: "Work" },
      suppressed: [{ name: "Second", phase: "Undo" }],
    });
  });

  test("a handler that fails does not lose what it was handling", async () => {
    const definition = machine({
      Work: failing("First", { ...toState("Undo"), End: true }),
      Undo: failing("Second", { End: true }),
    });
    expect(await errorOf(definition, {}, { resources })).toMatchObject({
      name: "Second",
      possibleCause: { name: "First" },
    });
  });

  test("once the normal path has gone on, the caught failure is only a guess", async () => {
    const definition = machine({
      Warm: failing("CacheCold", { ...toState("Build"), Next: "Build" }),
      Build: task("test://echo", { Next: "Stop" }),
      Stop: giveUp,
    });
    expect(await errorOf(definition, {}, { resources })).toMatchObject({
      cause: null,
      possibleCause: { name: "CacheCold" },
    });
  });

  test("a state that later succeeds is no cause at all", async () => {
    const definition = machine({
      Work: task("test://once", { ...toState("Work"), Next: "Stop" }),
      Stop: giveUp,
    });
    const once = ({ input }) => (input.Error ? {} : Promise.reject(new Error("once")));
    const error = await errorOf(definition, {}, { resources: { test: once } });
    expect([error.name, error.cause, error.possibleCause]).toEqual(["GaveUp", null, undefined]);
  });

  test("a resource's own error keeps its cause", async () => {
    const thrown = new TypeError("fetch failed", {
      cause: Object.assign(new Error("refused"), { code: "ECONNREFUSED" }),
    });
    const error = await errorOf(
      only(task("arn:aws:lambda:::f")),
      {},
      { resources: { arn: () => Promise.reject(thrown) } },
    );
    expect(error).toMatchObject({
      name: "TypeError",
      message: "fetch failed",
      cause: { code: "ECONNREFUSED" },
    });
  });
});

describe("time", () => {
  test("Wait takes seconds beyond a timer's range, and a timestamp", async () => {
    expect((await runQuickly(only({ Type: "Wait", Seconds: 5_000_000 }))).seconds).toBe(5_000_000);
    expect((await runQuickly(only({ Type: "Wait", Timestamp: "1970-01-01T01:01:00+01:00" }))).seconds).toBe(
      60,
    );
  });

  test("TimeoutSeconds holds for each attempt", async () => {
    const Retry = [{ ErrorEquals: ["States.Timeout"], MaxAttempts: 1 }];
    const run = await runQuickly(only(task("test://hang", { TimeoutSecondsPath: "$.t", Retry })), {
      input: { t: 30 },
    });
    expect(run).toMatchObject({ seconds: 61, error: { name: "States.Timeout", details: { attempts: 2 } } });
  });

  test("a Task without one runs for 24 hours, or for taskTimeoutMs", async () => {
    expect(await runQuickly(only(task("test://hang")))).toMatchObject({
      seconds: 86_400,
      error: { name: "States.Timeout" },
    });
    expect((await runQuickly(only(task("test://hang")), { taskTimeoutMs: 5000 })).seconds).toBe(5);
  });

  test("a resource that ignores its signal is left behind", async () => {
    const run = await runQuickly(only(task("test://deaf", { TimeoutSeconds: 1 })), {
      resources: { test: () => new Promise(() => {}) },
    });
    expect(run).toMatchObject({ seconds: 3, error: { name: "States.Timeout" } });
  });

  test("a missed heartbeat is a Timeout, which HeartbeatTimeout also matches", async () => {
    const beatOnce = (call) => {
      setTimeout(call.heartbeat, 4000);
      return resources["test://hang"](call);
    };
    const definition = catching(task("test://beat", { HeartbeatSeconds: 5 }), ["States.HeartbeatTimeout"]);
    expect(await runQuickly(definition, { resources: { test: beatOnce } })).toMatchObject({
      status: "succeeded",
      seconds: 9,
      output: { Error: "States.Timeout" },
    });
  });

  test("the workflow's timeout cannot be caught, and gives the last reason seen", async () => {
    const state = failing("Busy", { Retry: [{ ErrorEquals: ["Busy"], MaxAttempts: 99 }] });
    const run = await runQuickly({ ...catching(state, ["States.ALL"]), TimeoutSeconds: 10 });
    expect(run).toMatchObject({
      seconds: 10,
      error: { name: "States.Timeout", phase: "Work", cause: { name: "Busy" } },
    });
  });

  test.each([
    ["Pass", { Type: "Pass", Next: "Again" }],
    ["Task", task("test://echo", { Next: "Again" })],
    ["Catch", failing("A", { ...toState("Again"), End: true })],
    ["Parallel", { Type: "Parallel", Branches: [only({ Type: "Pass" })], ResultPath: null, Next: "Again" }],
  ])("an endless %s loop obeys the timeout", async (_, Again) => {
    const run = await runQuickly(machine({ Again }, { TimeoutSeconds: 1 }));
    expect(run).toMatchObject({ seconds: 1, error: { name: "States.Timeout" } });
  });

  test("a signal that is already aborted runs nothing", async () => {
    const resource = vi.fn();
    const error = await errorOf(
      only(task("test://x")),
      {},
      { resources: { test: resource }, signal: AbortSignal.abort(new Error("shutting down")) },
    );
    expect(error).toMatchObject({ name: "Interrupted", cause: { message: "shutting down" } });
    expect(resource).not.toHaveBeenCalled();
  });

  test("data that a loop nests without end is refused", async () => {
    const error = await errorOf(
      machine({ Again: { Type: "Pass", Parameters: { "a.$": "$" }, Next: "Again" } }),
    );
    expect(error).toMatchObject({
      name: "States.DataLimitExceeded",
      message: expect.stringContaining("nested"),
    });
  });
});

test("data may nest 1,000 deep, also without a payload limit", async () => {
  const wrapping = machine({ Wrap: { Type: "Pass", Parameters: { "a.$": "$" }, Next: "Wrap" } });
  expect(await errorOf(wrapping, {}, { maxPayloadBytes: Infinity })).toMatchObject({
    name: "States.DataLimitExceeded",
    message: "the state's output is nested more than 1000 deep",
  });
});
