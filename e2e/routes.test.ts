import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { run, scratch, serve } from "@failform/test-support/executables";
import { startMailServer } from "@failform/test-support/mail-server";
import { deadUrl, eventually, startReceiver } from "@failform/test-support/receiver";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";

async function startInbox(routes, flags = [], env = {}) {
  const file = join(scratch({ "routes.yaml": routes }), "routes.yaml");
  return serve("failform", ["inbox", "--port", "0", "--notify", file, ...flags], { env });
}

async function send(url, name, { fault, ...attributes }) {
  const cause = { name, message: `this is ${name}`, phase: null, cause: null, fault };
  const data = { name: `${name}Wrapper`, message: "it failed", phase: null, cause };
  const event = {
    specversion: "1.0",
    type: "failform.failure.v1",
    id: name,
    source: "billing",
    ...attributes,
    data,
  };
  const response = await fetch(`${url}/v1/reports`, { method: "POST", body: JSON.stringify(event) });
  expect(await response.json()).toMatchObject({ accepted: 1 });
}

test("each trait takes a failure to its own destination, and a dead one holds up none", async () => {
  const [receiver, mail] = [await startReceiver(), await startMailServer()];
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const { url, output } = await startInbox(
    `routes:
      - { name: dead, match: { source: kube-* }, slack: { url: "${await deadUrl()}/hidden" } }
      - { name: environment, match: { environment: 1.10 }, slack: { url: "${receiver.url}/slack" } }
      - { name: source, match: { source: kube-* }, teams: { url: "${receiver.url}/teams" } }
      - { name: fault, match: { fault: internal }, webhook: { url: "${receiver.url}/hook", secret: "${secret}" } }
      - { name: name, match: { name: [DeltaWrapper, Alpha] }, slack: { url: "${receiver.url}/slack" } }
      - name: rest
        otherwise: true
        email: { url: "${mail.url}", from: inbox@example.com, to: [ops@example.com, gone@example.com] }`,
    ["--public-url", "https://inbox.example.com/failures"],
  );
  await send(url, "Alpha", { environment: "1.10" });
  await send(url, "Beta", { source: "kube-watch" });
  await send(url, "Gamma", { fault: "internal" });
  await send(url, "Delta", {});
  await send(url, "Epsilon", { environment: "1.1", fault: "user" });
  // A destination's calls are in order, so once it has this one it has had all.
  await send(url, "Last", { environment: "1.10", source: "kube-watch", fault: "internal" });

  const at = (path) => receiver.requests.filter((request) => request.path === path);
  const namesIn = (text) => /this is (\w+)/.exec(text)[1];
  await eventually(() => {
    expect(at("/slack").map(({ body }) => namesIn(body))).toEqual(["Alpha", "Delta", "Last"]);
    expect(at("/teams").map(({ body }) => namesIn(body))).toEqual(["Beta", "Last"]);
    expect(at("/hook").map(({ body }) => namesIn(body))).toEqual(["Gamma", "Last"]);
    expect(mail.mails.map(({ subject }) => namesIn(subject))).toEqual(["Epsilon"]);
    expect(output()).toMatch(/Slack at .* failed/);
    expect(output()).toContain("refused for gone@example.com");
  });
  expect(output()).not.toContain("hidden");
  for (const text of [...receiver.requests.map(({ body }) => body), mail.mails[0].text])
    expect(text).toContain("https://inbox.example.com/failures/");
  const [{ body, headers }] = at("/hook");
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({
    event: "cause.opened",
    id: headers["webhook-id"],
  });
});

async function page(flags, env) {
  const pager = await startReceiver(() => ({ status: 202 }));
  const routes = `- { name: pager, events: opened, pagerduty: { key: ${"k".repeat(32)}, url: "${pager.url}" } }`;
  const { url } = await startInbox(routes, flags, env);
  const report = ["--report", `${url}/v1/reports`, "--report-timeout", "45s"];
  await run("failform", ["run", ...report, "--", "ls", "/no/such/folder"], { env });
  return { url, events: () => pager.requests.map(({ body }) => JSON.parse(body)) };
}

test("a real failure opens an incident, and resolving its cause ends it", async () => {
  const { url, events } = await page([], {
    FAILFORM_INBOX_SEND_TOKEN: "the-sender",
    FAILFORM_REPORT_TOKEN: "the-sender",
    FAILFORM_INBOX_READ_TOKEN: "night shift: the-reader",
  });
  await eventually(() => expect(events()).toMatchObject([{ event_action: "trigger" }]));
  const [{ dedup_key, payload, links }] = events();
  expect(payload).toMatchObject({ source: "failform", summary: expect.stringContaining("/no/such/folder") });

  const headers = { authorization: "Bearer the-reader" };
  const cause = `${url}/v1/causes/${new URL(links[0].href).searchParams.get("cause")}`;
  await fetch(`${cause}/resolve`, { method: "POST", headers });
  await eventually(() => expect(events().slice(1)).toMatchObject([{ event_action: "resolve", dedup_key }]));
  expect(JSON.stringify((await (await fetch(cause, { headers })).json()).history)).toContain('"night shift"');
});

test("--resolve-after ends the incident of a cause that has gone quiet", async () => {
  const { events } = await page(["--resolve-after", "3s"]);
  await eventually(() =>
    expect(events()).toMatchObject([
      { event_action: "trigger" },
      { event_action: "resolve", dedup_key: events()[0]?.dedup_key },
    ]),
  );
});
