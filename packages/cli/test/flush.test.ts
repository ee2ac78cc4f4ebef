import { join } from "node:path";
import { createReporter } from "@failform/reporter";
import { run, scratch, serve } from "@failform/test-support/executables";
import { startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";

async function spooled(to, messages = ["a", "b"]) {
  const XDG_STATE_HOME = scratch();
  const reporter = createReporter({
    source: "billing",
    to,
    spoolDir: join(XDG_STATE_HOME, "failform/spool"),
  });
  await reporter.close();
  await Promise.all(messages.map((message) => reporter.report(message)));
  return (args, env) =>
    run("failform", ["flush", "--report-timeout", "45s", ...args], { env: { XDG_STATE_HOME, ...env } });
}

test("it fails while the token is wrong, loses and adds nothing, and then delivers", async () => {
  const receiver = await startReceiver(({ headers }) => ({
    status: headers.authorization === "Bearer right-token" ? 200 : 401,
  }));
  const flush = await spooled([receiver.url]);
  const refused = await flush(["--json"], { FAILFORM_REPORT: receiver.url });
  expect(refused.exitCode).toBe(1);
  expect(JSON.parse(refused.stdout)).toMatchObject({
    status: "failed",
    error: {
      name: "ReportsUndelivered",
      hint: expect.stringContaining("FAILFORM_REPORT_TOKEN"),
      details: { folder: expect.stringContaining("failform/spool/v1-") },
      cause: { code: "401" },
    },
    destinations: [{ destination: `${receiver.url}/`, delivered: 0, pending: 2, dropped: 0 }],
  });

  expect(await flush(["--report", receiver.url], { FAILFORM_REPORT_TOKEN: "right-token" })).toMatchObject({
    exitCode: 0,
    stdout: `delivered 2 reports to ${receiver.url}/`,
  });
  expect(receiver.taken().map(({ data }) => data.message)).toEqual(["a", "b"]);
  expect(await flush([])).toMatchObject({ exitCode: 0, stdout: "nothing was waiting" });
});

test("a destination whose key was not stored has to be named", async () => {
  const receiver = await startReceiver();
  const dsn = `sentry+${receiver.url.replace("//", "//abcdef123456@")}/1`;
  const flush = await spooled([dsn]);
  expect(await flush([])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/2 reports undelivered to sentry\+http.*name it with --report/s),
  });
  expect(await flush(["--report", dsn])).toMatchObject({ exitCode: 0 });
  expect(receiver.requests).toHaveLength(2);
});

test("credentials go only to the destinations that are named", async () => {
  const [named, other] = await Promise.all([startReceiver(), startReceiver(() => ({ status: 401 }))]);
  const flush = await spooled([`${other.url}/v1/reports`, `otlp+${other.url}/v1/logs`]);
  const env = {
    FAILFORM_REPORT_TOKEN: "private-token",
    OTEL_EXPORTER_OTLP_HEADERS: "api-key=private-key",
    OTEL_EXPORTER_OTLP_LOGS_HEADERS: "x-tenant=private-tenant",
  };
  await flush([], { ...env, FAILFORM_REPORT: named.url });
  expect(other.requests).toEqual([]);

  expect((await flush([], env)).stderr).toContain("go only to destinations that are named");
  expect(other.requests.map(({ path }) => path).sort()).toEqual(["/v1/logs", "/v1/reports"]);
  expect(JSON.stringify(other.requests)).not.toContain("private-");

  await flush(["--report", `otlp+${other.url}/v1/logs`], env);
  expect(other.requests.at(-1).headers).toMatchObject({
    "api-key": "private-key",
    "x-tenant": "private-tenant",
  });
});

test("it shows what was refused, and sends it again", async () => {
  const receiver = await startReceiver(() => ({ status: 400, body: { detail: "no upstream" } }));
  const flush = await spooled([receiver.url]);
  expect(await flush([])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(
      /ReportsRefused: 2 reports refused by .*Z .*a\n.*Z .*b\n.*400 Bad Request: no upstream/s,
    ),
  });
  expect(JSON.parse((await flush(["--json"])).stdout).destinations).toMatchObject([
    {
      pending: 2,
      refused: 2,
      dropped: 0,
      refusedReports: Array(2).fill({ file: expect.stringMatching(/\.refused\.json$/) }),
    },
  ]);

  receiver.answer = () => ({});
  expect(await flush([])).toMatchObject({ exitCode: 0, stdout: `delivered 2 reports to ${receiver.url}/` });
  expect(receiver.taken().map(({ data }) => data.message)).toEqual(["a", "b"]);
});

test("the inbox gets batches, from its first answer on", async () => {
  const inbox = await serve("failform", ["inbox", "--port", "0"]);
  const proxy = await startReceiver(async ({ path, body }) => {
    const response = await fetch(inbox.url + path, { method: "POST", body });
    return { status: response.status, body: await response.json() };
  });
  const flush = await spooled([`${proxy.url}/v1/reports`], Array(150).fill("failed"));
  expect(await flush([])).toMatchObject({ exitCode: 0 });
  expect(proxy.requests.map(({ body }) => [JSON.parse(body)].flat().length)).toEqual([1, 100, 49]);
});

test("a storm that was folded in the spool is counted in full, by the flush and by the inbox", async () => {
  const inbox = await serve("failform", ["inbox", "--port", "0"]);
  const flush = await spooled([`${inbox.url}/v1/reports`], Array(600).fill("failed ".repeat(2000)));
  const elsewhere = await flush(["--json", "--report", `file:${scratch()}/failures.jsonl`]);
  expect(JSON.parse(elsewhere.stdout).destinations.at(-1)).toMatchObject({ pending: 600 });
  expect(await flush([])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("delivered 600 reports"),
  });
  const list = async (what) => (await (await fetch(`${inbox.url}/v1/${what}?limit=1000`)).json()).results;
  expect(await list("causes")).toMatchObject([{ count: 600 }]);
  expect((await list("reports")).length).toBeLessThan(600);
});

test("the inbox says so when it is sent OTLP", async () => {
  const inbox = await serve("failform", ["inbox", "--port", "0"]);
  const flush = await spooled([`otlp+${inbox.url}/v1/reports`]);
  expect((await flush([])).stderr).toContain("send OTLP to /v1/logs");
});

test.each(["missing", "file", "file/below"])("--spool that names a %s path is bad input", async (name) => {
  const result = await run("failform", ["flush", "--spool", join(scratch({ file: "" }), name)]);
  expect(result).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("there is no spool folder at"),
  });
});

test("--spool one level off is not taken for an empty spool", async () => {
  const receiver = await startReceiver(() => ({ status: 401 }));
  const flush = await spooled([receiver.url]);
  const { folder } = JSON.parse((await flush(["--json"])).stdout).error.details;
  for (const path of [folder, join(folder, "../..")]) {
    const { exitCode, stdout } = await flush(["--json", "--spool", path]);
    expect([exitCode, JSON.parse(stdout).error.hint]).toEqual([2, `give --spool ${join(folder, "..")}`]);
  }
});
