import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run, scratch, serve } from "@failform/test-support/executables";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";

const change = (args, env = {}) => run("failform", ["change", "--report-timeout", "45", ...args], { env });

test("the inbox lists it once, with its names, commit and run", async () => {
  const { url } = await serve("failform", ["inbox", "--port", "0"]);
  const env = {
    FAILFORM_REPORT: `${url}/v1/reports`,
    FAILFORM_SOURCE: "shop",
    FAILFORM_ENVIRONMENT: "staging",
    GITHUB_ACTIONS: "",
    GITLAB_CI: "true",
    CI_COMMIT_SHA: "0123456789abcdef",
    CI_JOB_URL: "https://git.example.com/shop/-/jobs/7",
  };
  const args = ["deploying web:8", "--subject", "web", "--environment", "production", "--id", "job-7"];
  expect(await change(args, env)).toMatchObject({ exitCode: 0, stdout: "sent the change to 1 destination" });
  const again = await change([...args, "--json"], env);
  expect(JSON.parse(again.stdout)).toEqual({
    status: "succeeded",
    error: null,
    id: "job-7",
    delivered: true,
  });
  await change(["moved to postgres://app:hunter2@db", "--source", "dba"], env);

  const read = async (what) => (await (await fetch(`${url}/v1/${what}`)).json()).results;
  expect(await read("changes")).toMatchObject([
    { source: "dba", environment: "staging", data: { message: "moved to postgres://app:***@db" } },
    {
      source: "shop",
      subject: "web",
      environment: "production",
      commit: env.CI_COMMIT_SHA,
      runurl: env.CI_JOB_URL,
      data: { message: "deploying web:8" },
    },
  ]);
  expect(await read("causes")).toEqual([]);
});

test.each([
  [[" \n", "--report", "file:unused"], "the message is empty"],
  [["deploying"], "there is nowhere to send the change"],
  [["deploying", "--report", "nonsense"], "is not a report destination"],
  [["deploying", "--report", "file:unused", "--source", "two words"], "source must be a name"],
])("%j is refused", async (args, why) => {
  expect(await change(args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(why) });
});

test("Sentry and a collector get none, and are not enough", async () => {
  const { url, requests } = await startReceiver();
  const others = `otlp+${url}/v1/logs,sentry+${url.replace("//", "//abcdef123456@")}/1`;
  expect(await change(["deploying"], { FAILFORM_REPORT: others })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("would take it for a failure"),
  });

  const path = join(scratch(), "reports.jsonl");
  const sent = await change(["deploying"], { FAILFORM_REPORT: `${others},file:${path}` });
  expect([sent.stdout, requests]).toEqual(["sent the change to 1 destination", []]);
  expect(JSON.parse(readFileSync(path, "utf8"))).toMatchObject({
    source: "failform",
    data: { message: "deploying" },
  });
  expect(await run("failform", ["validate", path])).toMatchObject({ exitCode: 0 });
});

test("what a destination does not take is said to be spooled, and a flush sends it", async () => {
  const receiver = await startReceiver(() => ({ status: 400 }));
  const env = { XDG_STATE_HOME: scratch(), FAILFORM_REPORT: receiver.url };
  expect(await change(["deploying"], env)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("not delivered yet"),
    stderr: expect.stringContaining("400 Bad Request"),
  });
  receiver.answer = () => ({});
  expect(await run("failform", ["flush", "--report-timeout", "45"], { env })).toMatchObject({ exitCode: 0 });
  expect(receiver.taken()).toMatchObject([{ type: "failform.change.v1" }]);
});

test("it fails when it could be neither delivered nor spooled", async () => {
  const env = { XDG_STATE_HOME: join(scratch({ file: "" }), "file"), FAILFORM_REPORT: await deadUrl() };
  const { exitCode, stdout } = await change(["deploying", "--json", "--report-timeout", "0.1"], env);
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([
    1,
    { error: { name: "ChangeLost" }, delivered: false },
  ]);
});

test("explain takes none for a failure, whatever it says", async () => {
  const path = join(scratch(), "reports.jsonl");
  const to = ["--report", `file:${path}`, "--report-timeout", "45"];
  const explained = async () => JSON.parse((await run("failform", ["explain", path, "--json"])).stdout).name;
  const rollBack = () => change(["rolled back after Error: connect ECONNREFUSED 127.0.0.1:5432", ...to]);
  await rollBack();
  expect(await explained()).toBe("NoCauseFound");
  await run("failform", ["run", ...to, "--", "false"]);
  await rollBack();
  expect(await explained()).toBe("CommandFailed");
});
