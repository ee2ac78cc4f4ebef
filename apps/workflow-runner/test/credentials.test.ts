import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run, scratch } from "../../../e2e/support/executables.js";
import { runWorkflow } from "../src/index.js";
import { machine, only, resources, task } from "./workflows.js";

const pass = (fields) => ({ Type: "Pass", Next: "Use", ...fields });
const use = (Credentials) => task("test://echo", { Credentials, End: true });
const jsonata = { QueryLanguage: "JSONata" };
const input = { db: { word: "swordfish", port: "readable" }, words: ["swordfish"] };

async function eventsOf(definition, given) {
  const events = [];
  const onEvent = (event) => events.push(event);
  const { error } = await runWorkflow(definition, { input: given, resources, onEvent });
  return { error, shown: JSON.stringify(events) };
}

test.each([
  [
    "copied from its field",
    machine({
      Copy: pass({ Parameters: { "db.$": "$.db", "note.$": "$.db.word" } }),
      Use: use({ "a.$": "$.db.word" }),
    }),
  ],
  [
    "copied twice into its field",
    machine({
      First: pass({ Parameters: { "one.$": "$.db.word" }, Next: "Second" }),
      Second: pass({ Parameters: { login: { "two.$": "States.Format('me:{}', $.one)" } } }),
      Use: use({ "a.$": "$.login.two" }),
    }),
  ],
  [
    "moved by paths",
    machine({ Copy: pass({ InputPath: "$.db.word", ResultPath: "$.copy" }), Use: use({ "a.$": "$.copy" }) }),
  ],
  [
    "merged into the credentials",
    machine({
      Copy: pass({ Parameters: { "a.$": "$.db.word" }, ResultPath: "$$.Credentials" }),
      Use: use({ "a.$": "$$.Credentials.a" }),
    }),
  ],
  [
    "kept in a variable",
    machine(
      { Copy: pass({ Assign: { kept: "{% $states.input.db.word %}" } }), Use: use({ a: "{% $kept %}" }) },
      jsonata,
    ),
  ],
  [
    "a Map's item",
    only({ Type: "Map", ItemsPath: "$.words", ItemProcessor: machine({ Use: use({ "a.$": "$" }) }) }),
  ],
  [
    "chosen from a Map's item",
    only({
      Type: "Map",
      ItemsPath: "$.words",
      ItemSelector: { "copy.$": "$$.Map.Item.Value" },
      ItemProcessor: machine({ Use: use({ "a.$": "$.copy" }) }),
    }),
  ],
])("a credential that is %s is in no event", async (_, definition) => {
  const { error, shown } = await eventsOf(definition, input);
  expect(error).toBeNull();
  expect(shown).toContain("readable");
  expect(shown).not.toContain("swordfish");
});

test("a run that fails before its Task keeps the credential out of its failure", async () => {
  const Choices = [{ Variable: "$.db.port", IsNumeric: true, Next: "Use" }];
  const definition = machine({
    Check: { Type: "Choice", Choices, Default: "Stop" },
    Stop: { Type: "Fail", CausePath: "States.Format('cannot use {}', $.db.word)" },
    Use: use({ "a.$": "$.db.word" }),
  });
  const { error, shown } = await eventsOf(definition, input);
  expect(error.message).toBe("cannot use ***");
  expect(shown).not.toContain("swordfish");
});

async function runFile(definition, args) {
  const cwd = scratch({ "flow.json": JSON.stringify(definition) });
  const { stdout } = await run("workflow-runner", ["flow.json", "--json", "--history", "history", ...args], {
    cwd,
  });
  return { ...JSON.parse(stdout), history: join(cwd, "history") };
}

test("the history loses a credential that only the run itself could tell", async () => {
  const Credentials = { a: "{% $lookup($states.input, 'wo' & 'rd') %}" };
  const definition = only(task("floe://log", { Credentials, Arguments: { Message: "hello" } }), jsonata);
  const { status, history } = await runFile(definition, ["--input", JSON.stringify(input.db)]);
  const events = readFileSync(history, "utf8").trim().split("\n").map(JSON.parse);
  expect([status, statSync(history).mode & 0o777]).toEqual(["succeeded", 0o600]);
  expect(events[0]).toMatchObject({ type: "ExecutionStarted", input: { word: "***", port: "readable" } });
  expect(events.at(-1).type).toBe("ExecutionSucceeded");
  expect(JSON.stringify(events)).not.toContain("swordfish");
});

test("masking the history again keeps a failure's fields, and text with line separators", async () => {
  const Credentials = { password: "{% $lookup($states.input, 'wo' & 'rd') %}" };
  const definition = machine(
    {
      Use: task("floe://log", { Credentials, Arguments: { Message: "hello" }, Next: "Stop" }),
      Stop: { Type: "Fail", Error: "Stopped", Cause: "no such name" },
    },
    jsonata,
  );
  const text = "a\u2028b\u2029c";
  const { history } = await runFile(definition, ["--input", JSON.stringify({ word: "name", text })]);
  const events = readFileSync(history, "utf8")
    .trim()
    .split(/[\n\u2028\u2029]/)
    .map(JSON.parse);
  expect(events[0].input).toEqual({ word: "***", text });
  expect(events.at(-1).error).toMatchObject({ name: "Stopped", message: "no such ***" });
});

test("a short password is masked in the result, and a short user name or a port is not", async () => {
  const credentials = JSON.stringify({ user: "admin", port: 5432, password: "abc12" });
  const { output } = await runFile(only({ Type: "Pass", InputPath: "$$.Credentials" }), ["-e", credentials]);
  expect(output).toEqual({ user: "admin", port: 5432, password: "***" });
});
