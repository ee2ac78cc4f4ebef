import { describe, expect, test } from "vitest";
import { errorOf, failing, machine, only, outputOf, resources, runQuickly, task } from "./workflows.js";

const map = (ItemProcessor, fields = {}) => only({ Type: "Map", ItemProcessor, ...fields }, {}, "Each");
const distributed = (processor) => ({ ...processor, ProcessorConfig: { Mode: "DISTRIBUTED" } });
const pass = only({ Type: "Pass" });
const failOnOdd = {
  test: ({ input }) =>
    [input.Items ?? input].flat().some((n) => n % 2)
      ? Promise.reject({ Error: "Odd", Cause: "it is odd" })
      : input,
};

describe("Map", () => {
  test.each([
    [0, 6],
    [1, 1],
    [4, 4],
  ])("MaxConcurrency %i runs %i at once, and keeps the order", async (MaxConcurrency, expected) => {
    let [running, most] = [0, 0];
    const slow = async ({ input }) => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, input));
      running--;
      return input;
    };
    const items = [12, 10, 8, 6, 4, 2];
    expect(
      await outputOf(map(only(task("test://slow")), { MaxConcurrency }), items, {
        resources: { test: slow },
      }),
    ).toEqual(items);
    expect(most).toBe(expected);
  });

  test("no items give an empty array, and thousands come back in order", async () => {
    const many = Array.from({ length: 5000 }, (_, index) => index);
    expect(await outputOf(map(pass), [])).toEqual([]);
    expect(await outputOf(map(pass), many)).toEqual(many);
  });

  test("batches hold a number of items, after ItemSelector, beside BatchInput", async () => {
    const fields = {
      ItemsPath: "$.items",
      ItemSelector: { "i.$": "$$.Map.Item.Index" },
      ItemBatcher: { MaxItemsPerBatchPath: "$.size", BatchInput: { "size.$": "$.size" } },
    };
    expect(await outputOf(map(distributed(pass), fields), { items: ["a", "b", "c"], size: 2 })).toEqual([
      { BatchInput: { size: 2 }, Items: [{ i: 0 }, { i: 1 }] },
      { BatchInput: { size: 2 }, Items: [{ i: 2 }] },
    ]);
  });

  test("batches fill up to their bytes", async () => {
    const definition = map(distributed(pass), {
      ItemBatcher: { MaxInputBytesPerBatch: '{"Items":[11,22]}'.length },
    });
    expect(await outputOf(definition, [11, 22, 33, 444])).toEqual([
      { Items: [11, 22] },
      { Items: [33] },
      { Items: [444] },
    ]);
    expect((await errorOf(definition, [123_456])).name).toBe("States.DataLimitExceeded");
  });

  test.each([
    [{ ToleratedFailureCount: 2 }, true],
    [{ ToleratedFailureCount: 1 }, false],
    [{ ToleratedFailurePercentage: 50 }, true],
    [{ ToleratedFailurePercentage: 49.9 }, false],
    [{ ToleratedFailureCount: 9, ToleratedFailurePercentage: 25 }, false],
    [{ ToleratedFailureCount: 3, ItemBatcher: { MaxItemsPerBatch: 2 } }, false],
    [{}, false],
  ])("two failures of four under %j are tolerated: %s", async (fields, isTolerated) => {
    const run = [map(distributed(only(task("test://x"))), fields), [1, 2, 3, 4], { resources: failOnOdd }];
    const odd = { Error: "Odd", Cause: "it is odd" };
    if (isTolerated) return expect(await outputOf(...run)).toEqual([odd, 2, odd, 4]);
    const { name, cause, errors } = await errorOf(...run);
    expect(name).toBe("States.ExceedToleratedFailureThreshold");
    expect(cause ?? errors[0]).toMatchObject({ name: "Odd", details: { path: "Each[0]/Only" } });
  });

  test("an inline Map sees outer variables, and a distributed one does not", async () => {
    const reading = only({ Type: "Pass", InputPath: "$outer" });
    const around = (processor) =>
      machine({ Set: { Type: "Pass", Assign: { outer: 7 }, Next: "Each" }, ...map(processor).States });
    expect(await outputOf(around(reading), [0])).toEqual([7]);
    expect((await errorOf(around(distributed(reading)), [0])).cause.name).toBe("States.Runtime");
  });
});

describe("a failing child", () => {
  test("gives its own error, with the way to it", async () => {
    const both = only(
      { Type: "Parallel", Branches: [pass, only(task("test://x"), {}, "Check")] },
      {},
      "Both",
    );
    expect(await errorOf(map(both), [2, 3], { resources: failOnOdd })).toMatchObject({
      name: "Odd",
      phase: "Check",
      details: { attempts: 1, path: "Each[1]/Both[1]/Check" },
    });
  });

  test("stops its siblings, which cannot catch that, and waits for them", async () => {
    const order = [];
    const tidy = async (call) => {
      await resources["test://hang"](call);
      await new Promise((resolve) => setTimeout(resolve, 20));
      order.push("tidied");
    };
    const stubborn = machine({
      Hang: task("test://tidy", { Catch: [{ ErrorEquals: ["States.ALL"], Next: "Hang" }], End: true }),
    });
    const endless = machine({ Again: { Type: "Pass", Next: "Again" } });
    const late = machine({
      Pause: { Type: "Wait", Seconds: 1, Next: "Break" },
      Break: failing("Broken", { End: true }),
    });
    const definition = only({ Type: "Parallel", Branches: [endless, stubborn, late] });
    const { error } = await runQuickly(definition, { resources: { ...resources, "test://tidy": tidy } });
    order.push(error.name);
    expect(order).toEqual(["tidied", "Broken"]);
  });

  test("starts no further items", async () => {
    const seen = [];
    const record = (call) => seen.push(call.input) && failOnOdd.test(call);
    await errorOf(map(only(task("test://x")), { MaxConcurrency: 1 }), [2, 3, 4], {
      resources: { test: record },
    });
    expect(seen).toEqual([2, 3]);
  });

  test("is retried and caught by the Parallel around it", async () => {
    const definition = machine({
      Both: {
        Type: "Parallel",
        Branches: [machine({ Bare: { Type: "Fail" } })],
        Retry: [{ ErrorEquals: ["States.ALL"], MaxAttempts: 1 }],
        Catch: [{ ErrorEquals: ["States.ALL"], Next: "Stop" }],
        End: true,
      },
      Stop: { Type: "Fail", ErrorPath: "$.Error", CausePath: "States.JsonToString($)" },
    });
    expect((await runQuickly(definition)).error).toMatchObject({
      name: "WorkflowFailed",
      message: '{"Error":null,"Cause":null}',
      cause: { phase: "Bare", details: { attempts: 2, path: "Both[0]/Bare" } },
    });
  });
});
