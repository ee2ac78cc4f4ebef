import { randomBytes } from "node:crypto";
import { deadUrl, startReceiver } from "@failform/test-support/receiver";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DIGEST_LINES } from "../src/destinations/destination.js";
import { KINDS } from "../src/destinations/table.js";
import { largest, MARKUP, message, PAGE, SCRIPTS, withMarkup } from "./messages.js";

const KEY = "0123456789abcdef0123456789abcdef";
const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const open = (kind, url, settings) =>
  KINDS[kind].open({ url, ...(kind === "pagerduty" && { key: KEY }), ...settings }, () => {});

async function deliver(kind, sent, settings) {
  const receiver = await startReceiver();
  expect(await open(kind, receiver.url, settings).send(sent)).toBeUndefined();
  const [request] = receiver.requests;
  return { ...request, json: JSON.parse(request.body) };
}

function nodesOf(value) {
  return typeof value === "object" && value ? [value, ...Object.values(value).flatMap(nodesOf)] : [];
}
const fieldOf = (json, field) => nodesOf(json).flatMap((node) => node[field] ?? []);
const textsOf = (json, type) => nodesOf(json).flatMap((node) => (node.type === type ? [node.text] : []));

describe.each(["webhook", "slack", "teams", "pagerduty"])("%s", (kind) => {
  test.each([
    [
      { status: 429, headers: { "retry-after": "7" } },
      { waitMs: 7000, isRefusal: false },
    ],
    [{ status: 400 }, { isRefusal: true }],
    [{ status: 302, headers: { location: "/elsewhere" } }, { isRefusal: false }],
  ])("an answer of %j is a miss", async (answer, miss) => {
    const receiver = await startReceiver(() => answer);
    expect(await open(kind, receiver.url).send(message())).toEqual({
      reason: `it answered ${answer.status}`,
      ...miss,
    });
    expect(receiver.requests).toHaveLength(1);
  });

  test("neither its label nor a miss holds the URL's secret", async () => {
    const destination = open(kind, `${await deadUrl()}/hidden?sig=hidden`);
    const { reason } = await destination.send(message());
    expect(reason).toContain("ECONNREFUSED");
    expect(destination.label + reason).not.toContain("hidden");
  });
});

describe("a webhook", () => {
  test("gets the payload and the call's id, unsigned without a secret", async () => {
    const sent = message();
    const { json, headers } = await deliver("webhook", sent);
    expect(json).toEqual(sent.payload);
    expect(headers).toMatchObject({ "content-type": "application/json", "webhook-id": sent.id });
    expect(headers).not.toHaveProperty("webhook-signature");
  });

  test("passes Standard Webhooks' own check with either secret of a rotation, and no other", async () => {
    const secret = [newSecret(), newSecret()];
    const sent = message();
    const { body, headers } = await deliver("webhook", sent, { secret });
    for (const one of secret) expect(new Webhook(one).verify(body, headers)).toEqual(sent.payload);
    expect(() => new Webhook(newSecret()).verify(body, headers)).toThrow(/signature/i);
    expect(() => new Webhook(secret[0]).verify(`${body} `, headers)).toThrow(/signature/i);
  });

  test("a try an hour later has the same id, and is not taken for a replay", async () => {
    const [secret, sent, receiver] = [newSecret(), message(), await startReceiver()];
    const destination = open("webhook", receiver.url, { secret });
    await destination.send(sent);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000 });
    onTestFinished(() => void vi.useRealTimers());
    await destination.send(sent);
    const [first, second] = receiver.requests;
    expect(() => new Webhook(secret).verify(first.body, first.headers)).toThrow(/too old/i);
    expect(new Webhook(secret).verify(second.body, second.headers)).toEqual(sent.payload);
    expect(second.headers["webhook-id"]).toBe(sent.id);
  });
});

describe.each([
  ["slack", "text", 12_000],
  ["teams", "TextRun", 28_000],
])("a chat: %s", (kind, textType, maxBytes) => {
  test("has the title, the facts and the link", async () => {
    const { json } = await deliver(kind, message());
    expect(textsOf(json, textType)).toEqual([message().title, "Hint", ": free some space"]);
    expect(fieldOf(json, "url")).toEqual([PAGE]);
  });

  test("has reported text as it was, where it is not parsed, and links only to the inbox", async () => {
    const { json } = await deliver(kind, withMarkup());
    const holders = nodesOf(json).filter((node) =>
      Object.values(node).some((value) => value?.includes?.(MARKUP)),
    );
    expect(holders.map(({ type, selectAction }) => [type, selectAction])).toEqual(
      Array(3).fill([textType, undefined]),
    );
    expect(fieldOf(json, "url")).toEqual([PAGE, PAGE]);
  });

  test.each(SCRIPTS)(
    "the largest digest in %j fits, names its first causes and counts the rest",
    async (character) => {
      const { json, bytes } = await deliver(kind, largest(character));
      const texts = textsOf(json, textType);
      expect(bytes.length).toBeLessThanOrEqual(maxBytes);
      expect(texts.join("").match(/#\d+:/g)).toEqual(
        Array.from({ length: DIGEST_LINES }, (_, index) => `#${index}:`),
      );
      expect(texts).toContain("and 950 more");
      expect(texts.filter((text) => text.startsWith("Fact "))).toHaveLength(10);
      expect(texts.every((text) => text !== "" && text.isWellFormed())).toBe(true);
      expect(fieldOf(json, "url")).toContain(PAGE);
    },
  );

  test("an ordinary digest keeps whole lines, each with its link", async () => {
    const items = Array.from({ length: DIGEST_LINES }, (_, index) => ({
      text: `billing (production): DiskFull: no space left on /dev/vd${index}`,
      url: PAGE,
    }));
    const { json, body } = await deliver(kind, message({ items }));
    for (const { text } of items) expect(body).toContain(`${text} `);
    expect(fieldOf(json, "url")).toHaveLength(DIGEST_LINES + 1);
    expect(body).not.toContain(" more");
  });

  test("long links give way to the causes", async () => {
    const sent = largest("語", { url: `${PAGE}${"x".repeat(1500)}` });
    sent.links.push({ label: "Runbook", url: `${PAGE}${"x".repeat(30_000)}` });
    const { json, body, bytes } = await deliver(kind, sent);
    expect(bytes.length).toBeLessThanOrEqual(maxBytes);
    expect(body).toContain(`#${DIGEST_LINES - 1}:`);
    expect(fieldOf(json, "url")).toEqual([PAGE]);
  });
});

describe("Slack", () => {
  test("the notification's text mentions and links nothing, and nothing unfurls", async () => {
    const { json } = await deliver("slack", withMarkup());
    expect(json).toMatchObject({ mrkdwn: false, unfurl_links: false, unfurl_media: false });
    expect(json.text).toContain("&lt;!channel&gt;");
    expect(json.text).toContain("&amp;amp;");
    expect(json.text).not.toMatch(/[<>]|@\w|:\/\/|www\./);
  });

  test("it keeps to 50 blocks and 4,000 characters of text, and has no empty block", async () => {
    for (const sent of [largest("&"), message({ facts: [], links: [] })]) {
      const { json } = await deliver("slack", sent);
      expect(json.blocks.length).toBeLessThanOrEqual(50);
      expect(json.text.length).toBeLessThanOrEqual(4000);
      expect(nodesOf(json).filter((node) => node.length === 0)).toEqual([]);
    }
  });
});

test("Teams gets one Adaptive Card, with no element that reads Markdown and nobody to mention", async () => {
  const { json, headers } = await deliver("teams", withMarkup());
  expect(headers["content-type"]).toBe("application/json; charset=utf-8");
  expect(json).toMatchObject({
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content: { version: "1.2" } }],
  });
  expect(new Set(fieldOf(json, "type"))).toEqual(
    new Set(["message", "AdaptiveCard", "RichTextBlock", "TextRun", "Action.OpenUrl"]),
  );
  expect(fieldOf(json, "entities")).toEqual([]);
});

describe("PagerDuty", () => {
  test.each(["opened", "reopened", "returned", "spiked", "unmuted", "digest", "test"])(
    "%s is a trigger",
    async (event) => {
      const { json } = await deliver("pagerduty", message({ event, incident: "one" }), {
        severity: "critical",
      });
      expect(json).toEqual({
        routing_key: KEY,
        event_action: "trigger",
        dedup_key: "one",
        client: "Failform",
        client_url: PAGE,
        links: [{ href: PAGE, text: "Open the cause" }],
        payload: {
          summary: message().title,
          severity: "critical",
          timestamp: message().time,
          source: "billing",
          group: "production",
          class: "DiskFull",
          custom_details: { Hint: "free some space" },
        },
      });
    },
  );

  test("resolved ends the incident that a trigger opened, however long its key", async () => {
    const incident = "語".repeat(200);
    const { dedup_key } = (await deliver("pagerduty", message({ incident }))).json;
    const { json } = await deliver("pagerduty", message({ incident, event: "resolved" }));
    expect(json).toEqual({ routing_key: KEY, event_action: "resolve", dedup_key });
    expect(Buffer.byteLength(dedup_key)).toBeLessThanOrEqual(255);
  });

  test.each(SCRIPTS)("the largest call in %j keeps its limits", async (character) => {
    const { json, bytes } = await deliver("pagerduty", largest(character));
    expect(bytes.length).toBeLessThanOrEqual(512_000);
    expect(Buffer.byteLength(json.payload.summary)).toBeLessThanOrEqual(1024);
    expect(Buffer.byteLength(json.payload.summary)).toBeGreaterThan(1000);
    expect(Buffer.byteLength(json.payload.source)).toBeLessThanOrEqual(255);
    expect(json.payload.custom_details.Causes.slice(DIGEST_LINES)).toEqual(["and 950 more"]);
  });

  test("what it requires is never empty, and what it passes on is inert", async () => {
    const about = { source: "", environment: null, name: MARKUP };
    const { payload } = (await deliver("pagerduty", { ...withMarkup(), about })).json;
    expect(payload).toMatchObject({ source: "failform", severity: "error" });
    expect(JSON.stringify(payload)).not.toMatch(/@\w|:\/\/|www\./);
  });
});
