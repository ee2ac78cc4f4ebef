import { existsSync } from "node:fs";
import { join } from "node:path";
import { run, scratch, serve } from "@failform/test-support/executables";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { stall } from "@failform/test-support/stall";
import { expect, test } from "vitest";

const TOKENS = {
  FAILFORM_INBOX_SEND_TOKEN: "old-sender, new-sender",
  FAILFORM_INBOX_READ_TOKEN: "the-reader",
};

test("it takes what --report sends, calls the webhook, stops on SIGTERM and keeps what it had", async () => {
  const hook = await startReceiver();
  const env = { XDG_STATE_HOME: scratch(), ...TOKENS };
  const first = await serve("failform", ["inbox", "--port", "0", "--webhook", hook.url], { env });
  const flags = ["--report", `${first.url}/v1/reports`, "--report-timeout", "45s"];
  await run("failform", ["run", ...flags, "--", "false"], { env: { FAILFORM_REPORT_TOKEN: "new-sender" } });
  await eventually(() => expect(hook.taken()).toMatchObject([{ event: "cause.opened" }]));
  expect((await fetch(`${first.url}/v1/causes`)).status).toBe(401);
  expect((await fetch(`${first.url}/healthz`)).status).toBe(200);
  expect(await (await fetch(`${first.url}/metrics`)).text()).toContain(
    'failform_inbox_reports_total{outcome="accepted"} 1',
  );
  first.child.kill("SIGTERM");
  expect(await first.child).toMatchObject({ exitCode: 0, stderr: "" });
  expect(existsSync(join(env.XDG_STATE_HOME, "failform/inbox.db"))).toBe(true);

  const { url } = await serve("failform", ["inbox", "--port", "0", "--retention", "forever"], { env });
  const response = await fetch(`${url}/v1/causes`, { headers: { authorization: "Bearer the-reader" } });
  expect(await response.json()).toMatchObject({
    results: [{ count: 1, sources: [{ name: "failform" }] }],
    next: null,
  });
});

test("a call that is under way when the inbox is killed is made again, with its id, as is one that waited", async () => {
  const hook = await startReceiver(() => new Promise(() => {}));
  const start = (env) => serve("failform", ["inbox", "--port", "0", "--webhook", hook.url], { env });
  const env = { XDG_STATE_HOME: scratch() };
  const first = await start(env);
  await fetch(`${first.url}/v1/reports`, {
    method: "POST",
    body: '[{"message": "one"}, {"message": "two"}]',
  });
  await eventually(() => expect(hook.requests).toHaveLength(1));
  first.child.kill("SIGKILL");
  await first.child;
  hook.answer = () => ({});
  await start(env);
  await eventually(() =>
    expect(hook.taken()).toMatchObject([
      { id: JSON.parse(hook.requests[0].body).id, cause: { message: "one" } },
      { cause: { message: "two" } },
    ]),
  );
});

test("a wrong path is answered with the right one", async () => {
  const { url } = await serve("failform", ["inbox", "--port", "0"]);
  const answer = await fetch(`${url}/reports`, { method: "POST", body: '{"message": "x"}' });
  expect(answer.headers.get("content-type")).toContain("application/problem+json");
  expect(await answer.json()).toMatchObject({ status: 404, detail: expect.stringContaining("/v1/reports") });
  // At once, so that no body is held.
  const stalled = stall(`${url}/reports`, 10, { "content-type": "application/json" });
  expect(await stalled.answer).toMatchObject({ status: 404 });
});

test("--retention removes what is older", async () => {
  const { url } = await serve("failform", ["inbox", "--port", "0", "--retention", "1s"]);
  const sent = await fetch(`${url}/v1/reports`, { method: "POST", body: '{"message": "soon gone"}' });
  expect(await sent.json()).toMatchObject({ accepted: 1 });
  await eventually(async () =>
    expect(await (await fetch(`${url}/v1/causes`)).json()).toMatchObject({ results: [], total: 0 }),
  );
});

test.each([
  [["--host", "0.0.0.0"], {}, 2, "needs tokens to listen on 0.0.0.0"],
  [[], { FAILFORM_INBOX_SEND_TOKEN: "the-sender" }, 2, "needs both kinds of token"],
  [[], { ...TOKENS, FAILFORM_INBOX_READ_TOKEN: "old-sender" }, 2, "must differ"],
  [["--database", "inbox.db"], {}, 2, "give sqlite:PATH"],
  [["--database", "sqlite:notes.txt"], {}, 1, "DatabaseOpenFailed"],
  [["--retention", "soon"], {}, 2, "a duration such as"],
  [["--webhook", "hook"], {}, 2, "must be an http"],
])("%j with %j does not start", async (args, env, exitCode, message) => {
  const cwd = scratch({ "notes.txt": "not a database, though long enough to have a header".repeat(9) });
  const result = await run("failform", ["inbox", "--port", "0", ...args], { env, cwd, timeout: 50_000 });
  expect(result).toMatchObject({ exitCode, stdout: "", stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toContain("    at ");
});

test.for([{}, { ...TOKENS, FAILFORM_INBOX_BROWSER_TOKEN: "for_browsers" }])(
  "--allow-origin lets those sites send, and no site read",
  async (env) => {
    const [shop, blog, other] = ["shop", "blog", "other"].map((name) => `https://${name}.example.com`);
    const flags = ["--port", "0", "--allow-origin", shop, "--allow-origin", blog];
    const { url } = await serve("failform", ["inbox", ...flags], { env });
    const send = (origin) =>
      fetch(`${url}/api/1/store/?sentry_key=for_browsers`, {
        method: "POST",
        headers: { origin },
        body: '{"message": "x"}',
      });
    expect((await Promise.all([shop, blog, other].map(send))).map(({ status }) => status)).toEqual([
      200, 200, 403,
    ]);
    const read = await fetch(`${url}/v1/reports`, {
      headers: { origin: shop, authorization: "Bearer for_browsers" },
    });
    expect(read.status).toBe(403);
  },
);
