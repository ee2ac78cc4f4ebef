import { expect, test } from "vitest";
import { loadWorkflow } from "../src/definition/load.js";
import { errorOf, machine, only, outputOf, task } from "./workflows.js";

const web = { name: "web", state: "on", wait: 0, disks: ["a", "b"], url: "ftp://web" };
const input = { vms: [web, { name: "db", state: "off" }], plain: ["on"] };
const WEB = "$.vms[?(@.name == 'web')]";
const STATE = `${WEB}.state`;
const resources = { "test://quiet": () => {}, "test://print": ({ input }) => structuredClone(input) };

const pass = (fields) => ({ Type: "Pass", ...fields });
const store = (path) => pass({ Parameters: { "got.$": path, "vms.$": "$.vms" } });
const read = (path) => pass({ Parameters: { "it.$": path } });
const each = (fields) => ({ Type: "Map", ItemProcessor: only(pass()), ...fields });
/** Goes on if the rule holds, and fails otherwise. */
const check = (Variable, rule = { StringEquals: "on" }) => ({ rule: { Variable, ...rule } });

/** A machine that runs these in turn. */
function inTurn(...steps) {
  const states = steps.map(({ rule, ...state }, index) => {
    const Next = `S${index + 1}`;
    return [`S${index}`, rule ? { Type: "Choice", Choices: [{ ...rule, Next }] } : { ...state, Next }];
  });
  return machine({ ...Object.fromEntries(states), [`S${steps.length}`]: { Type: "Succeed" } });
}

const named = (definition) => loadWorkflow(definition).notes.map(({ path }) => path.slice(1).join("."));

test.each([
  ["compared at once", [check(STATE)], input],
  ["compared as the other side", [check("$.vms[0].state", { StringEqualsPath: STATE })], input],
  ["tested for its type", [check(STATE, { IsString: true })], input],
  ["stored and compared later", [store(STATE), pass(), check("$.got")], { got: "on" }],
  ["matched with a pattern", [store(STATE), check("$.got", { StringMatches: "o*" })], { got: "on" }],
  [
    "compared deep in a rule",
    [store(STATE), { rule: { And: [{ Not: { Variable: "$.got", StringEquals: "off" } }] } }],
    { got: "on" },
  ],
  [
    "moved by paths",
    [pass({ InputPath: STATE, ResultPath: "$.a.b" }), pass({ OutputPath: "$.a" }), check("$.b")],
    { b: "on" },
  ],
  ["kept in a variable", [pass({ Assign: { "v.$": STATE } }), check("$v"), read("$v")], { it: "on" }],
  ["read by a field's name", [store(WEB), read("$.got.disks[*]"), read("$.it[1]")], { it: "b" }],
  ["written into", [store(WEB), pass({ Result: 1, ResultPath: "$.got.wait" })], { got: { wait: 1 } }],
  ["a number of seconds", [store(`${WEB}.wait`), { Type: "Wait", SecondsPath: "$.got" }], { got: 0 }],
  ["an intrinsic's number", [read(`States.MathAdd(${WEB}.wait, 1)`)], { it: 1 }],
  ["formatted", [read(`States.Format('/{}', ${STATE})`)], { it: "/on" }],
  [
    "compared in a filter",
    [store(STATE), read("$.vms[?(@.state == $.got)].name"), check("$.it[0]", { StringEquals: "web" })],
    { it: ["web"] },
  ],
  [
    "merged on",
    [store(STATE), read("States.JsonMerge($, $, true)"), check("$.it.got")],
    { it: { got: "on" } },
  ],
  [
    "selected from a result",
    [
      {
        Type: "Parallel",
        Branches: [only(pass())],
        ResultSelector: { "got.$": "$[0].vms[?(@.disks)].state" },
      },
      check("$.got"),
    ],
    { got: "on" },
  ],
  [
    "a branch's output",
    [{ Type: "Parallel", Branches: [only(store(STATE))] }, check("$[0].got")],
    [{ got: "on" }],
  ],
  [
    "compared in a Map",
    [each({ ItemsPath: "$.plain", ItemSelector: { "got.$": STATE }, ItemProcessor: inTurn(check("$.got")) })],
    [{ got: "on" }],
  ],
  [
    "compared after a Catch",
    [
      store(STATE),
      task("floe://log", { Catch: [{ ErrorEquals: ["States.ALL"], ResultPath: "$.e", Next: "S2" }] }),
      check("$.got"),
    ],
    { got: "on" },
  ],
])("a match that is %s is the value", async (_, steps, output) => {
  const definition = inTurn(...steps);
  expect(await outputOf(definition, input)).toMatchObject(output);
  expect(named(definition)).toEqual([]);
});

test("a match that is a built-in resource's parameter is the value", async () => {
  const definition = inTurn(store(`${WEB}.url`), task("floe://http", { Parameters: { "Url.$": "$.got" } }));
  expect((await errorOf(definition, input)).message).toContain('URL, not "ftp://web"');
});

test.each([
  ["a Map's items", [each({ ItemsPath: WEB })], [web]],
  ["stored for a Map", [store(WEB), each({ ItemsPath: "$.got" })], [web]],
  ["counted", [store(WEB), read("States.ArrayLength($.got)")], { it: 1 }],
  ["picked from", [read(`States.ArrayGetItem(${STATE}, 0)`)], { it: "on" }],
  ["indexed", [store(WEB), read("$.got[0].state")], { it: "on" }],
  [
    "lists themselves, for a Map in a Map",
    [each({ ItemsPath: `${WEB}.disks`, ItemProcessor: only(each()) })],
    [["a", "b"]],
  ],
  ["values for a Map", [each({ ItemsPath: STATE, ItemProcessor: inTurn(check("$")) })], ["on"]],
  [
    "counted, and formatted",
    [store(WEB), read("States.Format('{} {}', $.got.length(), $.got)")],
    { it: expect.stringMatching(/^1 \[/) },
  ],
])("matches that are %s are a list", async (_, steps, output) => {
  const definition = inTurn(...steps);
  expect(await outputOf(definition, input)).toEqual(output);
  expect(named(definition)).toEqual([]);
});

test.each([
  ["a Map", [each({ ItemsPath: `${WEB}.disks`, ItemProcessor: inTurn(check("$", { StringMatches: "*" })) })]],
  [
    "an index",
    [store(`${WEB}.disks`), check("$.got[1]", { StringEquals: "b" }), pass({ OutputPath: "$.got" })],
  ],
])("a match that is a list is that list, where %s takes values from it", async (_, steps) => {
  const definition = inTurn(...steps);
  expect(await outputOf(definition, input)).toEqual(["a", "b"]);
  expect(named(definition)).toEqual([]);
});

test.each([
  ["only output", [read(STATE)], { it: ["on"] }, "S0.Parameters.it.$"],
  ["turned into text", [read(`States.JsonToString(${STATE})`)], { it: '["on"]' }, "S0.Parameters.it.$"],
  ["perhaps a list itself", [each({ ItemsPath: `${WEB}.disks` })], [["a", "b"]], "S0.ItemsPath"],
  [
    "indexed past its end",
    [store(`${WEB}.disks`), check("$.got[1]", { IsPresent: false })],
    { got: [["a", "b"]] },
    "S0.Parameters.got.$",
  ],
  [
    "compared after a program printed it",
    [store(STATE), task("test://print"), check("$.got")],
    { got: ["on"] },
    "S0.Parameters.got.$",
  ],
  [
    "overwritten before the comparison",
    [
      store(STATE),
      pass({ InputPath: "$.got", ResultPath: "$.was" }),
      pass({ Result: "on", ResultPath: "$.got" }),
      check("$.got"),
    ],
    { was: ["on"] },
    "S0.Parameters.got.$",
  ],
  [
    "counted, and also compared",
    [store(WEB), check("$.got.length()", { NumericEquals: 1 }), check("$.got.state")],
    { got: [web] },
    "S0.Parameters.got.$",
  ],
  [
    "compared only if a Task passes it on",
    [store(STATE), task("test://quiet"), check("$.got")],
    { got: ["on"] },
    "S0.Parameters.got.$",
  ],
])("a match that is %s stays a list, and its place is named", async (_, steps, output, place) => {
  const definition = inTurn(...steps);
  expect(await outputOf(definition, input, { resources })).toMatchObject(output);
  expect(named(definition)).toEqual([place]);
});

test.each([
  ["a list of one that no filter made", "$.plain"],
  ["several matches", "$.vms[*].state"],
  ["no match", "$.vms[?(@.name == 'none')].state"],
])("%s equals no string", async (_, path) => {
  expect((await errorOf(inTurn(store(path), check("$.got")), input)).name).toBe("States.NoChoiceMatched");
});

test("a filter without a match is not present", async () => {
  const steps = [check(WEB, { IsPresent: true }), check("$.vms[?(@.name == 'none')]", { IsPresent: false })];
  expect(await outputOf(inTurn(...steps), input)).toEqual(input);
});

test("a loop that keeps wrapping its data is loaded, and its match still compares", async () => {
  const definition = inTurn(
    store(STATE),
    pass({ ResultPath: "$.a" }),
    pass({ ResultPath: "$.b" }),
    check("$.got"),
  );
  definition.States.S3.Default = "S1";
  expect(await outputOf(definition, input)).toHaveProperty("b.a.vms");
});

test("a match still compares in a definition that is too large to follow to its end", async () => {
  const stores = Array.from({ length: 400 }, (_, index) =>
    pass({ InputPath: index % 2 ? WEB : STATE, ResultPath: `$.got${index}` }),
  );
  const definition = inTurn(...stores, check("$.got0"), check("$.got1.state"), read("$.got0"));
  expect(await outputOf(definition, input)).toEqual({ it: ["on"] });
  expect(named(definition)).toContain("S0.InputPath");
});
