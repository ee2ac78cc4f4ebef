import { readdirSync } from "node:fs";
import { withResolvers } from "@failform/runtime/with-resolvers";
import { run, scratch, serve } from "@failform/test-support/executables";
import { startMailServer } from "@failform/test-support/mail-server";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";

const KEY = "0123456789abcdef0123456789abcdef";
const NOWHERE = "http://127.0.0.1:1";
const variable = (name) => `\${${name}}`;
const mailTo = (url, more) => ({ url, from: "inbox@example.com", to: "ops@example.com", ...more });

/** Runs `failform inbox` with a routes file: a list of routes, or the text of one. */
function notify(routes, flags, env = {}) {
  const cwd = scratch({ "routes.yaml": typeof routes === "string" ? routes : JSON.stringify({ routes }) });
  return run("failform", ["inbox", "--port", "0", "--notify", "routes.yaml", ...flags], { cwd, env });
}

test("--test calls every route and the webhook at once, resolves its incident, and opens no database", async () => {
  const all = withResolvers();
  const receiver = await startReceiver(() => {
    if (receiver.requests.length === 4) all.resolve({});
    return all.promise;
  });
  const mail = await startMailServer();
  const env = { XDG_STATE_HOME: scratch(), BASE: receiver.url, PAGER_KEY: `${KEY}\n` };
  const routes = [
    { name: "chat", match: { source: "none" }, slack: { url: `${variable("BASE")}/slack` } },
    { name: "office", events: "resolved", teams: { url: `${receiver.url}/teams` } },
    { name: "pager", pagerduty: { key: variable("PAGER_KEY"), url: `${receiver.url}/pager` } },
    { name: `rest $${variable("BASE")}`, otherwise: true, email: mailTo(mail.url) },
  ];
  const flags = ["--test", "--webhook", `${receiver.url}/hook`, "--public-url", "https://inbox.example.com"];
  const { exitCode, stdout, stderr } = await notify(routes, flags, env);

  expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
  expect(stdout.replace(/127\.0\.0\.1:\d+/g, "HOST").split("\n")).toEqual([
    "sent    --webhook (the webhook at HOST)",
    "sent    chat (Slack at HOST)",
    "sent    office (Teams at HOST)",
    "sent    pager (PagerDuty at HOST)",
    `sent    rest ${variable("BASE")} (e-mail through HOST)`,
  ]);
  for (const text of [...receiver.requests.slice(0, 4).map(({ body }) => body), mail.mails[0].text])
    expect(text).toMatch(/^(?=.*Test call from the Failform inbox)(?=.*https:\/\/inbox\.example\.com)/s);
  const paged = receiver.requests.filter(({ path }) => path === "/pager").map(({ body }) => JSON.parse(body));
  expect(paged).toMatchObject([
    { event_action: "trigger", routing_key: KEY },
    { event_action: "resolve", dedup_key: paged[0].dedup_key },
  ]);
  expect(readdirSync(env.XDG_STATE_HOME)).toEqual([]);
});

test("--test says which calls failed, and exits 1 with an envelope", async () => {
  const receiver = await startReceiver(({ body }) => ({ status: body.includes('"resolve"') ? 500 : 202 }));
  const routes = [
    { name: "good", webhook: { url: receiver.url } },
    { name: "dead", slack: { url: `${await deadUrl()}/hidden` } },
    { name: "pager", pagerduty: { key: KEY, url: receiver.url } },
    {
      name: "mail",
      email: mailTo((await startMailServer()).url, { to: ["ops@example.com", "gone@example.com"] }),
    },
  ];
  const { exitCode, stdout } = await notify(routes, ["--test", "--json"]);
  expect(exitCode).toBe(1);
  expect(stdout).not.toContain("hidden");
  expect(JSON.parse(stdout)).toMatchObject({
    status: "failed",
    error: { name: "TestCallFailed", message: "3 of 4 test calls failed", errors: { length: 3 } },
    calls: [
      { route: "good", problem: null },
      { route: "dead", problem: expect.stringContaining("ECONNREFUSED") },
      { route: "pager", problem: "its test incident is still open: it answered 500" },
      { route: "mail", problem: expect.stringContaining("refused for gone@example.com") },
    ],
  });
  expect((await notify(routes, ["--test"])).stdout).toMatch(/^sent +good .*\nfailed +dead .*ECONNREFUSED/);
});

test.each([
  ["STARTTLS", { certifiedAs: "IP:127.0.0.1" }, true],
  ["TLS", { certifiedAs: "IP:127.0.0.1", secure: true }, true],
  ["STARTTLS for another host", { certifiedAs: "DNS:mail.example.com" }, false],
  ["TLS for another host", { certifiedAs: "DNS:mail.example.com", secure: true }, false],
])("mail over %s, from a trusted issuer", async (_name, options, arrives) => {
  const password = 'a: "b" #c';
  const server = await startMailServer({ password, ...options });
  const routes = [{ name: "mail", email: mailTo(server.url, { user: "me", password: variable("SMTP") }) }];
  const { stdout } = await notify(routes, ["--test"], {
    SMTP: password,
    NODE_EXTRA_CA_CERTS: server.certFile,
  });
  expect(stdout).toMatch(arrives ? /^sent/ : /^failed.*does not match/);
  expect(server.logins).toEqual(arrives ? [{ user: "me", password, secure: true }] : []);
  expect(server.mails).toHaveLength(arrives ? 1 : 0);
});

test("every problem of a file is told at start, with its line, and no secret is", async () => {
  const hook = `webhook: { url: "${NOWHERE}/hidden" }`;
  const mail = "from: a@example.com, to: b@example.com";
  const mistakes = [
    [`${hook}, mach: {}`, "mach: is not a known field"],
    [`${hook}, match: { env: staging }`, "match.env: is not a known field"],
    [`${hook}, match: { fault: [user, platform] }`, "match.fault[1]: must be user, infrastructure, internal"],
    [`${hook}, match: { source: [] }`, "match.source: must not be an empty list"],
    [`${hook}, match: { source: "a, b" }`, "match.source: must be one value, or a list"],
    [`${hook}, match: { environment: }`, "match.environment: must be text or a list"],
    [`${hook}, events: [opened, closed]`, 'events[1]: expected one of "opened"'],
    [`${hook}, events: closed`, 'events: expected one of "opened"'],
    [`${hook}, slack: { url: "${NOWHERE}" }`, "slack: a route has one destination"],
    ["otherwise: true", "needs a destination: one of webhook, slack, teams, pagerduty, email"],
    [`slack: "${NOWHERE}/hidden"`, "slack: must be a mapping, not text"],
    ["slack: { url: chat.example.com/hidden }", "slack.url: must be an https:// URL"],
    ["teams: { url: http://chat.example.com/hidden }", "teams.url: must be an https:// URL"],
    [`webhook: { url: "${NOWHERE}", secret: whsec_hidden }`, "webhook.secret: must be whsec_"],
    [`webhook: { url: "${NOWHERE}", secret: [${"hidden".repeat(8)}] }`, "webhook.secret[0]: must be whsec_"],
    [`pagerduty: { key: hidden, url: "${NOWHERE}" }`, "pagerduty.key: must be an integration key"],
    [`email: { url: "smtp://me:1/hidden@127.0.0.1", ${mail} }`, "email.url: must be smtp://"],
    [`email: { url: "smtp://me:hidden%@127.0.0.1", ${mail} }`, "email.url: must be smtp://"],
    [
      `email: { url: "smtp://127.0.0.1", password: hidden, ${mail} }`,
      "email: needs both a user and a password",
    ],
    [
      `email: { url: "smtp://me:hidden@mail.example.com", starttls: false, ${mail} }`,
      "starttls: would send the password",
    ],
    [`email: { url: "smtp://127.0.0.1", from: a@b, to: "a@b, c@d" }`, "email.to: must be one address"],
  ];
  const lines = mistakes.map(([fields], index) => `  - { name: r${index}, ${fields} }`);
  // An envelope holds only so many.
  for (let start = 0; start < lines.length; start += 7) {
    const { exitCode, stdout } = await notify(["routes:", ...lines.slice(start, start + 7)].join("\n"), [
      "--json",
    ]);
    expect(exitCode).toBe(2);
    expect(stdout).not.toContain("hidden");
    expect(JSON.parse(stdout).error.errors).toMatchObject(
      mistakes.slice(start, start + 7).map(([, problem], index) => ({
        message: expect.stringContaining(problem),
        details: { file: "routes.yaml", line: index + 2 },
      })),
    );
  }
});

test.each([
  [
    `- name: a\n  slack:\n    url: ${variable("UNSET")}`,
    "routes.yaml:3:5: [0].slack.url: the variable UNSET is not set",
  ],
  [`- name: a\n  slack:\n    url: ${variable("EMPTY")}`, "the variable EMPTY is empty"],
  [
    `- name: a\n  slack:\n    url: ${variable("A:-hidden")}`,
    "routes.yaml:3:5: [0].slack.url: a variable is written",
  ],
  [`- name: a\n  slack: { url: ${variable("EMPTY")} }`, "routes.yaml:2:"],
  [`- name: a\n  slack: {url:${NOWHERE}/hidden}`, "routes.yaml:2:11: this is not a known field"],
  [
    `- name: 1\n  slack: &to { url: "${NOWHERE}" }\n- name: 1\n  teams: *to`,
    "3:3: [1].name: an earlier route has this name",
  ],
  ["routes: []", "there is no route"],
])("the file %j is refused", async (text, problem) => {
  const { exitCode, stderr } = await notify(text, [], { EMPTY: "" });
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(problem) });
  expect(stderr).not.toContain("hidden");
});

const reading = (tokens) => ({ FAILFORM_INBOX_SEND_TOKEN: "the-sender", FAILFORM_INBOX_READ_TOKEN: tokens });

test.each([
  [["--test"], {}, "there is nothing to test"],
  [["--test", "--webhook", "hidden"], {}, "the webhook must be"],
  [[], { FAILFORM_INBOX_NOTIFY: "missing.yaml" }, "cannot read missing.yaml"],
  [["--public-url", "https://me:hidden@inbox.example.com"], {}, "the public URL must be"],
  [[], { FAILFORM_INBOX_PUBLIC_URL: "inbox.example.com" }, "the public URL must be"],
  [["--quiet-after", "0"], {}, "the quiet time must be longer than 0"],
  [["--quiet-after", "never"], {}, "Give seconds, or a duration"],
  [["--resolve-after", "0s"], {}, "resolves itself must be longer than 0"],
  [[], reading("ops: hidden-token, dev: hidden-token"), "can have only one name"],
  [[], reading(": hidden-token"), "name must be 1 to 100 printable characters"],
  [[], reading("ops hidden-token"), "without spaces"],
  [[], reading("operations: , hidden-token"), "a read token has a name and no token"],
])("%j with %j is refused", async (flags, env, problem) => {
  const { exitCode, stderr } = await run("failform", ["inbox", "--port", "0", ...flags], { env });
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(problem) });
  expect(stderr).not.toContain("hidden");
});

test("a read token may have a name, or hold a colon, and an empty variable is an unset one", async () => {
  const env = {
    ...reading("night shift: first:token, second:token"),
    FAILFORM_INBOX_NOTIFY: "",
    FAILFORM_INBOX_PUBLIC_URL: "",
  };
  const flags = ["inbox", "--port", "0", "--quiet-after", "2h", "--resolve-after", "never"];
  const { url } = await serve("failform", flags, { env });
  const statusWith = async (token) =>
    (await fetch(`${url}/v1/causes`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect(await Promise.all(["first:token", "second:token", "token"].map(statusWith))).toEqual([
    200, 200, 401,
  ]);
});
