import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { run, scratch } from "@failform/test-support/executables";
import { expect, test } from "vitest";
import { loadWorkflow } from "../src/definition/load.js";
import { Execution } from "../src/execution.js";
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

/** The output as the executable prints it. */
async function printed(state, credentials) {
  const execution = new Execution(loadWorkflow(only({ Type: "Pass", ...state })), { credentials });
  return execution.run.usedSecrets.mask((await execution.start()).output);
}

test("a short password is masked in the result, and a short user name or a port is not", async () => {
  const credentials = { user: "admin", port: 5432, password: "abc12" };
  const output = await printed({ InputPath: "$$.Credentials" }, credentials);
  expect(output).toEqual({ user: "admin", port: 5432, password: "***" });
});

test("a printed result loses each secret, and keeps who logs in and where", async () => {
  const kept = {
    username: "manageiq",
    apiHost: "vc.example.com",
    region: "eu-west-1",
    client_id: "portal-client",
    token_url: "https://sso.example.com/token",
    token_type: "Bearer",
    expires_in: 360000,
    vcenter: "https://vc.example.com/sdk",
    gateway: "192.0.2.10",
    provider: "cloud.example.org",
    dbuser: "reporter",
    login_url: "https://sso.example.com/5f0e7c9d-0000-4000-8000-5f0e7c9d8b6a/token?api-version=2",
  };
  const hidden = {
    password: "smartvm",
    magic: "swordfish",
    secret_id: "a1b2c3d4",
    login: "root:open-sesame",
    webhook_url: "https://chat.example.com/in/room",
    callback: "https://example.com/0123456789abcdef0123",
    endpoint: "https://example.com/run?code=c2lnbmVkLTEyMzQ1Njc4OQ",
    url: "https://chat.example.com/api/webhooks/12/room",
    proxy: "ann:hunter33@proxy:3128",
  };
  const credentials = {
    ...kept,
    ...hidden,
    passwords: { db: "tiger-lily" },
    token: { app: "snapdragon" },
    store: "postgres://ann:hunter22@db/shop",
  };
  const definition = machine({
    Use: task("floe://log", {
      Credentials: { "who.$": "$$.Credentials.username" },
      Parameters: { "Message.$": "$.site" },
      Next: "Show",
    }),
    Show: { Type: "Pass", Parameters: { "site.$": "$.site", "all.$": "$$.Credentials" }, End: true },
  });
  const args = ["-e", JSON.stringify(credentials), "-i", '{"site": "manageiq.example.com"}'];
  const { output, history } = await runFile(definition, args);
  expect(output).toEqual({
    site: "manageiq.example.com",
    all: {
      ...kept,
      ...Object.fromEntries(Object.keys(hidden).map((name) => [name, "***"])),
      passwords: { db: "***" },
      token: { app: "***" },
      store: "postgres://ann:***@db/shop",
    },
  });
  expect(readFileSync(history, "utf8")).not.toContain("manageiq");
});

test.each([
  [{ password: "manageiq", username: "manageiq" }, ["manageiq.example.com", "manageiq-01"], "manageiq"],
  [{ password: "smartvm" }, ["smartvm.example.com", "https://db.smartvm-2.lan/"], "smartvm"],
  [{ password: "test" }, ["test-vm-1", "vm.test", { test: true }], "test"],
  [{ pin: 123456 }, [91234567, 123456.5], "123456"],
])(
  "with %j, a result keeps the names and numbers that hold it by chance",
  async (credentials, kept, word) => {
    const Result = { kept, hidden: [word, `root:${word}@db.example.com`, `it is ${word}.`] };
    const output = await printed({ Result }, credentials);
    expect(output).toEqual({ kept, hidden: ["***", "root:***@db.example.com", "it is ***."] });
  },
);

test("a secret that is not common is hidden in a longer word, and a long one in a host too", async () => {
  const credentials = { password: "smartvm", token: "k7f3q9z2m4x8" };
  const Result = ["mysql -psmartvm", "root-smartvm", { smartvm: 1 }, "k7f3q9z2m4x8.example.com"];
  const output = await printed({ Result }, credentials);
  expect(output).toEqual(["mysql -p***", "root-***", { "***": 1 }, "***.example.com"]);
});

test("a Cause keeps a host that holds the username, and later Tasks get the data whole", async () => {
  const calls = [];
  const definition = machine({
    Try: task("exec://sh -c 'echo no way into manageiq.example.com with smartvm; exit 1'", {
      Catch: [{ ErrorEquals: ["States.ALL"], ResultPath: "$.error", Next: "Tell" }],
      End: true,
    }),
    Tell: task("test://tell", { Next: "Stop" }),
    Stop: { Type: "Fail", CausePath: "$.note" },
  });
  const { output } = await runWorkflow(definition, {
    input: { note: "manageiq:smartvm" },
    credentials: { username: "manageiq", password: "smartvm" },
    allowExec: true,
    resources: { test: ({ input }) => void calls.push(input) },
  });
  expect(calls).toMatchObject([
    { note: "manageiq:smartvm", error: { Cause: expect.stringContaining("manageiq.example.com with ***") } },
  ]);
  expect(output.Cause).toBe("manageiq:***");
});
