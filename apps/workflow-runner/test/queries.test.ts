import { Script } from "node:vm";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { validateWorkflow } from "../src/index.js";
import { errorOf, machine, only, outputOf } from "./workflows.js";

const selecting = (expression) =>
  only({ Type: "Pass", Parameters: { "v.$": expression }, OutputPath: "$.v" });
const jsonata = (expression) =>
  only({ Type: "Pass", Output: `{% ${expression} %}` }, { QueryLanguage: "JSONata" });

const hosts = [
  { name: "web-1", cpu: 2, tags: ["edge"] },
  { name: "web-2", cpu: 8, tags: [] },
  { name: "db", cpu: 16, spare: false },
];
const data = { hosts, least: 8, zero: 0, "a b": 1, "a.b": 2, größe: 3, text: "x{}y" };

describe("paths", () => {
  test.each([
    ["$.zero", 0],
    ["$.hosts[-1].name", "db"],
    ["$['a b']", 1],
    ["$.a b", 1],
    ["$.a\\.b", 2],
    ["$.größe", 3],
    ["$.hosts[0,2].cpu", [2, 16]],
    ["$.hosts[-2:].cpu", [8, 16]],
    ["$.hosts[::2].cpu", [2, 16]],
    ["$.hosts[0:1].cpu", [2]],
    ["$.hosts[0]['name','cpu']", { name: "web-1", cpu: 2 }],
    ["$..name", ["web-1", "web-2", "db"]],
    ["$..[?(@.cpu == 8)].name", ["web-2"]],
    ["$.hosts.length()", 3],
    ["$.missing[*].name", []],
    ["$.hosts[?(@.cpu >= $.least && @.name != 'db')].name", ["web-2"]],
    ["$.hosts[?(@.cpu<4||@.cpu>8)].name", ["web-1", "db"]],
    ["$.hosts[?(@.spare)].name", ["db"]],
    ["$.hosts[?(!@.tags)].name", ["db"]],
    ["$.hosts[?(@.name =~ /WEB-\\d/i)].cpu", [2, 8]],
    ["$.hosts[?(@.name in ['db', 'mail'])].cpu", [16]],
    ["$.hosts[?(@.name nin ['db'])].cpu", [2, 8]],
    ["$.hosts[?(@.tags contains 'edge')].cpu", [2]],
    ["$.hosts[?(@.tags empty true)].cpu", [8]],
    ["$$.State.Name", "Only"],
  ])("%s", async (path, expected) => {
    expect(await outputOf(selecting(path), data)).toEqual(expected);
  });

  test.each([null, false, 0, ""])("$ is the whole input when that is %j", async (input) => {
    expect(await outputOf(selecting("$"), input)).toBe(input);
  });

  test.each([
    ["$.hosts[0].nmae", 'did you mean "name"?'],
    ["$.hosts[7]", "$.hosts is an array of 3"],
    ["$.hosts[2].constructor", "$.hosts[2] has name, cpu, spare"],
    ["$unset", "the variable $unset has not been assigned"],
  ])("a missing %s says what is there instead", async (path, hint) => {
    expect(await errorOf(selecting(path), data)).toMatchObject({
      name: "States.Runtime",
      phase: "Only",
      hint,
    });
  });

  test("ResultPath makes the objects on its way, and changes no earlier data", async () => {
    const definition = machine({
      Put: { Type: "Pass", Result: 1, ResultPath: "$.a.b.c", Next: "Show" },
      Show: { Type: "Pass", Parameters: { "now.$": "$", "before.$": "$$.Execution.Input" }, End: true },
    });
    expect(await outputOf(definition, { a: { x: 0 } })).toEqual({
      now: { a: { x: 0, b: { c: 1 } } },
      before: { a: { x: 0 } },
    });
  });

  test("ResultPath cannot go through a value that is not an object", async () => {
    const error = await errorOf(only({ Type: "Pass", ResultPath: "$.a.b" }), { a: 5 });
    expect(error.name).toBe("States.ResultPathMatchFailure");
  });

  test("__proto__ is an ordinary field", async () => {
    const state = { Type: "Pass", Parameters: { "__proto__.$": "$.a" }, ResultPath: "$.__proto__.b" };
    expect(JSON.stringify(await outputOf(only(state), { a: { c: 1 } }))).toBe(
      '{"a":{"c":1},"__proto__":{"b":{"__proto__":{"c":1}}}}',
    );
    expect({}.b).toBeUndefined();
  });

  test("any text is a query or a problem of its field, and never a crash", () => {
    const pieces = fc.constantFrom(..."$@.[]()'\"*?:,\\-1a =~/!&".split(""), "States.Array(", "..", "[?(");
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 12 }), (parts) => {
        expect(validateWorkflow(selecting(`$${parts.join("")}`))?.message ?? "States.Only").toMatch(
          /^States\.Only/,
        );
      }),
      { seed: 5, numRuns: 2000 },
    );
  });
});

describe("intrinsic functions", () => {
  test.each([
    ["States.Format('\\{\\} it\\'s {}\\\\', $.text)", "{} it's x{}y\\"],
    ["States.Format($.text, $.hosts[1])", "x{name=web-2, cpu=8, tags=[]}y"],
    ["States.Array(1, -2.5, 'a,b)', true, null, States.Array())", [1, -2.5, "a,b)", true, null, []]],
    [
      `States.ArrayUnique(States.StringToJson('[{"a":1,"b":2},1,"1",{"b":2,"a":1},1]'))`,
      [{ a: 1, b: 2 }, 1, "1"],
    ],
    ["States.ArrayPartition(States.ArrayRange(5, 1, -1), 2)", [[5, 4], [3, 2], [1]]],
    ["States.ArrayContains($.hosts[*].name, 'db')", true],
    ["States.ArrayGetItem($..cpu, States.MathAdd(0.5, 1))", 16],
    ["States.ArrayLength(States.StringSplit('a, b,,c', ', '))", 3],
    ["States.Base64Decode(States.Base64Encode('größe'))", "größe"],
    ["States.Hash('abc', 'MD5')", "900150983cd24fb0d6963f7d28e17f72"],
    [
      "States.JsonToString(States.JsonMerge($.hosts[0], $.hosts[2], false))",
      '{"name":"db","cpu":16,"tags":["edge"],"spare":false}',
    ],
    [
      `States.JsonMerge(States.StringToJson('{"a":{"b":{"x":1},"l":[1]}}'), States.StringToJson('{"a":{"b":{"y":2},"l":[2]}}'), true)`,
      { a: { b: { x: 1, y: 2 }, l: [2] } },
    ],
    ["States.MathRandom(4, 5)", 4],
    ["States.UUID()", expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4/)],
  ])("%s", async (call, expected) => {
    expect(await outputOf(selecting(call), data)).toEqual(expected);
  });

  test("MathRandom repeats itself for a seed", async () => {
    const draw = (seed) => outputOf(selecting(`States.MathRandom(0, 1000000000, ${seed})`));
    expect(await draw(1)).toBe(await draw(1));
    expect(await draw(1)).not.toBe(await draw(2));
  });

  test.each([
    ["States.MathAdd($.text, 1)", "argument 1 must be a number"],
    ["States.Format('{} {}', 1)", "2 {} for 1 values"],
    ["States.ArrayGetItem($.hosts, 3)", "has no item 3"],
    ["States.ArrayRange(1, 1001, 1)", "over the limit of 1000"],
    ["States.ArrayRange(1, 2, 0)", "must not be 0"],
    ["States.ArrayPartition($.hosts, 0)", "1 or more"],
    ["States.StringToJson('{')", "not valid JSON"],
    ["States.Base64Decode('*')", "not Base64"],
    ["States.Hash('a', 'CRC')", "one of MD5"],
    ["States.JsonMerge($, $.zero, true)", "argument 2 must be an object"],
  ])("%s is an IntrinsicFailure", async (call, words) => {
    expect(await errorOf(selecting(call), data)).toMatchObject({
      name: "States.IntrinsicFailure",
      message: expect.stringContaining(words),
    });
  });
});

describe("JSONata", () => {
  test.each([
    ["$sum($states.input.hosts.cpu)", 26],
    ["$states.input.hosts[cpu > 2].name", ["web-2", "db"]],
    ["$partition($range(1, 5, 2), 2)", [[1, 3], [5]]],
    ["$range(1, 2, 5)", 1],
    ["$hash('abc', 'MD5')", "900150983cd24fb0d6963f7d28e17f72"],
    ["$random(3) = $random(3) and $length($uuid()) = 36", true],
    [`$parse('{"a": null}')`, { a: null }],
    ["$states.context.State.Name", "Only"],
  ])("%s", async (expression, expected) => {
    expect(await outputOf(jsonata(expression), data)).toStrictEqual(expected);
  });

  test.each([
    ["$states.input.nothing", "undefined"],
    ["{'f': function($x) { $x }}", "a function"],
    ["1 + 'a'", "must evaluate to a number"],
    ["$eval('1')", "use $parse"],
    ["($f := function($n) { 1 + $f($n) }; $f(0))", "Stack overflow"],
  ])("%s is a QueryEvaluationError", async (expression, words) => {
    expect(await errorOf(jsonata(expression))).toMatchObject({
      name: "States.QueryEvaluationError",
      message: expect.stringContaining(words),
    });
  });

  test("an expression that loops for ever obeys the signal", async () => {
    const endless = jsonata("($f := function($n) { $f($n + 1) }; $f(0))");
    expect(await errorOf(endless, {}, { signal: AbortSignal.timeout(50) })).toMatchObject({
      name: "Interrupted",
      phase: "Only",
    });
  });
});

describe("Choice", () => {
  const choosing = (rule, Default = "No") =>
    machine({
      Decide: { Type: "Choice", Choices: [{ ...rule, Next: "Yes" }], Default },
      Yes: { Type: "Pass", Result: true, End: true },
      No: { Type: "Pass", Result: false, End: true },
    });

  test.each([
    ["log-7.txt", { StringMatches: "log-*.txt" }, true],
    ["a log-7.txt", { StringMatches: "log-*.txt" }, false],
    ["logx7", { StringMatches: "log.*" }, false],
    ["aba", { StringMatches: "ab*ba" }, false],
    ["a*\\\nb", { StringMatches: "a\\*\\\\*b" }, true],
    [7, { StringMatches: "*" }, false],
    ["2030-01-31T09:00:00.5+01:00", { IsTimestamp: true }, true],
    ["2030-02-30T09:00:00Z", { IsTimestamp: true }, false],
    ["2030-01-31T10:00:00+01:00", { TimestampEquals: "2030-01-31T09:00:00Z" }, true],
    ["2030-01-31T09:00:00.0002Z", { TimestampGreaterThan: "2030-01-31T09:00:00.0001Z" }, true],
    ["5", { NumericEquals: 5 }, false],
    [null, { IsNull: false }, false],
    [3, { NumericLessThanPath: "$.limit" }, true],
  ])("%j under %j is %s", async (v, rule, expected) => {
    expect(await outputOf(choosing({ Variable: "$.v", ...rule }), { v, limit: 4 })).toBe(expected);
  });

  test("And stops before a variable that is missing", async () => {
    const rule = {
      And: [{ Not: { Variable: "$.v", IsPresent: false } }, { Variable: "$.v", NumericEquals: 1 }],
    };
    expect(await outputOf(choosing(rule))).toBe(false);
    expect((await errorOf(choosing(rule.And[1]))).name).toBe("States.Runtime");
  });

  test("no match and no Default is NoChoiceMatched", async () => {
    const definition = choosing({ Variable: "$", IsNull: true });
    delete definition.States.Decide.Default;
    expect(await errorOf(definition)).toMatchObject({ name: "States.NoChoiceMatched", phase: "Decide" });
  });
});

describe("variables and the context", () => {
  test("Assign and Output see the old values, and the next state the new", async () => {
    const definition = machine(
      {
        Set: { Type: "Pass", Assign: { a: 1, b: 2 }, Next: "Swap" },
        Swap: { Type: "Pass", Assign: { a: "{% $b %}", b: "{% $a %}" }, Output: "{% $a %}", Next: "Show" },
        Show: { Type: "Succeed", Output: "{% [$states.input, $a, $b] %}" },
      },
      { QueryLanguage: "JSONata" },
    );
    expect(await outputOf(definition)).toEqual([1, 2, 1]);
  });

  test("a seeded context wins", async () => {
    const context = {
      Execution: { Id: "run-1", Input: { seeded: true } },
      Credentials: { user: "ann" },
      Site: "lab",
    };
    const definition = selecting("States.Array($, $$.Execution.Id, $$.Credentials.user, $$.Site)");
    expect(await outputOf(definition, {}, { context, credentials: { user: "bob" } })).toEqual([
      { seeded: true },
      "run-1",
      "ann",
      "lab",
    ]);
  });

  test("a copy of $$ holds no credentials, and StateHistory the states before", async () => {
    const definition = machine({
      First: { Type: "Pass", Next: "Second" },
      Second: {
        Type: "Pass",
        Parameters: { "all.$": "$$", "before.$": "$$.StateHistory[*].Name" },
        End: true,
      },
    });
    const { all, before } = await outputOf(definition, {}, { credentials: { password: "swordfish" } });
    expect(Object.keys(all)).toEqual(["Execution", "State", "StateMachine", "Task"]);
    expect(before).toEqual(["First"]);
  });
});

describe("regular expressions", () => {
  const filter = only({ Type: "Pass", InputPath: "$[?(@ =~ /(a+)+b/)]" });
  const replace = only({
    Type: "Pass",
    QueryLanguage: "JSONata",
    Output: '{% $replace($states.input[0], /(a+)+b/, "$1") %}',
  });

  test("one that could backtrack still matches", async () => {
    expect(await outputOf(filter, ["aab", "aac"])).toEqual(["aab"]);
    expect(await outputOf(replace, ["aab-ab"])).toBe("aa-a");
  });

  test.each([
    ["States.Runtime", filter],
    ["States.QueryEvaluationError", replace],
  ])("one that would never end is %s", async (name, definition) => {
    // No fake clock reaches a script's timeout, so the limit is noted and then shortened.
    const { runInContext } = Script.prototype;
    const limited = vi.spyOn(Script.prototype, "runInContext").mockImplementation(function (context) {
      return runInContext.call(this, context, { timeout: 20 });
    });
    onTestFinished(() => limited.mockRestore());
    const error = await errorOf(definition, ["a".repeat(100)]);
    expect(limited).toHaveBeenCalledWith(expect.anything(), { timeout: 5000 });
    expect(error.name).toBe(name);
    expect((error.cause ?? error).message).toContain("was still backtracking after 5 s");
  });
});
