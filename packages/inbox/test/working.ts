// What people do to a cause, on both databases.
import { eventually } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { loadVersion, runSql } from "./old-database.js";
import { nth, pass, production, staging, startOnCall } from "./on-call.js";
import { expectTrueTotals, minutesAgo, recovery, report } from "./start.js";

const states = ({ episodes }) =>
  Object.fromEntries(
    episodes.map(({ environment, status, muted }) => [environment, muted ? "muted" : status]),
  );
const messages = (causes) => causes.map(({ message }) => message).sort();

export function testWorking(newDatabase) {
  const start = async (options) => startOnCall(await newDatabase(), options);

  test("resolving in staging leaves production open, and lists say so", async () => {
    const { open, post, cause, causes } = await start();
    const fingerprint = await open(report("down", staging), report("down", production), report("down"));
    const answer = await post(`${fingerprint}/resolve?environment=staging`);
    expect([answer.status, states(answer)]).toEqual([
      "resolved",
      { production: "open", null: "open", staging: "resolved" },
    ]);
    expect(await cause(fingerprint)).toMatchObject({ status: "open", resolvedAt: null, count: 3 });
    for (const [query, statuses] of Object.entries({
      "status=open": ["open"],
      "status=resolved": [],
      "environment=staging&status=open": [],
      "environment=staging&status=resolved": ["resolved"],
      "environment=staging&status=resolved&q=down": ["resolved"],
      "environment=production&status=open&since=1h": ["open"],
      "environment=staging&environment=production": ["open"],
    }))
      expect([query, (await causes(query)).map(({ status }) => status)]).toEqual([query, statuses]);

    expect(states(await post(`${fingerprint}/resolve?environment=`)).production).toBe("open");
    await post(`${fingerprint}/resolve?environment=production`);
    expect(await causes("status=resolved")).toHaveLength(1);
  });

  test("a late report leaves it resolved, unless it is the first in its environment", async () => {
    const { open, send, resolve, events } = await start();
    await resolve(await open(report("down", staging)));
    await send([staging, production].map((place) => report("down", { ...place, time: minutesAgo(5) })));
    expect(await events()).toEqual(["opened staging", "resolved staging", "opened production"]);
  });

  test("a merge or an unmerge leaves no outage untold", async () => {
    const { open, send, merge, unmerge, post, calls } = await start();
    const told = async () => (await calls()).map(({ event, cause }) => `${event} ${cause.message}`);
    const member = await open(report("apples"));
    pass(1);
    const head = await open(report("pears"));
    await post("resolve", { fingerprints: [member, head] });
    await post(`${member}/mute`);
    await told();
    pass(2);
    await send(report("apples"));
    await merge(member, head);
    expect(await told()).toEqual(["cause.opened pears"]);
    await unmerge(member);
    expect(await told()).toEqual(["cause.resolved pears"]);
    await post(`${member}/unmute`);
    expect(await told()).toEqual(["cause.opened apples"]);
  });

  test("a recovery resolves its own environment", async () => {
    const { open, cause, calls } = await start();
    const both = [staging, production].map((place) => report("down", { ...place, subject: "web" }));
    const fingerprint = await open(...both, recovery("web", staging));
    expect(states(await cause(fingerprint))).toEqual({ production: "open", staging: "resolved" });
    expect((await cause(fingerprint)).recovery.failing).toMatchObject([production]);
    expect((await calls()).at(-1)).toMatchObject({
      ...staging,
      text: expect.stringContaining("has recovered"),
    });
  });

  test("a muted cause calls nobody, and calls when its mute runs out if it failed meanwhile", async () => {
    const { open, send, post, events, causes, cause } = await start();
    pass(0);
    const idle = await open(report("idle", production));
    pass(1);
    const fingerprint = await open(report("down", staging));
    await events();
    pass(1);
    await post(`${idle}/mute`, { for: "1h" });
    expect(await post(`${fingerprint}/mute`, { for: "1h" })).toMatchObject({
      status: "open",
      muted: true,
      mutedUntil: minutesAgo(-60),
    });
    await post(`${fingerprint}/resolve`);
    pass(59);
    await send([report("down", staging), report("down", production)]);
    expect([
      await events(),
      await causes("muted=false"),
      messages(await causes("muted=true&status=open")),
    ]).toEqual([[], [], ["down", "idle"]]);
    pass(1);
    await eventually(async () => expect(await causes("muted=true")).toEqual([]));
    expect((await events()).sort()).toEqual(["opened production", "opened staging"]);

    await post(`${fingerprint}/mute?environment=staging`, { for: 60 });
    await send(report("down", staging));
    pass(1);
    await eventually(async () => expect(states(await cause(fingerprint)).staging).toBe("open"));
    expect(await events()).toEqual(["unmuted staging"]);
  });

  test("a mute for good lasts, and can be for or be lifted in one environment", async () => {
    const { open, send, post, events, causes } = await start();
    const fingerprint = await open(report("down", staging), report("down", production));
    const answer = await post(`${fingerprint}/mute?environment=staging`);
    expect([answer.muted, answer.mutedUntil, states(answer)]).toEqual([
      true,
      null,
      { production: "open", staging: "muted" },
    ]);
    expect(await causes("muted=false")).toMatchObject([{ muted: false }]);
    expect(await causes("muted=true&environment=staging")).toMatchObject([{ muted: true }]);
    await post(`${fingerprint}/mute`, { for: "forever" });
    expect(states(await post(`${fingerprint}/unmute?environment=production`))).toEqual({
      production: "open",
      staging: "muted",
    });
    await events();
    pass(6 * 1440);
    await send([report("down", staging), report("down", production)]);
    expect(await events()).toEqual(["returned production"]);
  });

  test("who did what is kept, and the runbook and assignee come with later calls", async () => {
    const read = [{ name: "day shift", token: "day-shift-key" }, "shared-key"];
    const { call, send, post, calls } = await start({ tokens: { send: ["sender-key"], read } });
    const [sender, named, shared] = ["sender-key", "day-shift-key", "shared-key"].map((token) => ({
      authorization: `Bearer ${token}`,
    }));
    await send(report("down", production), "", sender);
    const [
      {
        cause: { fingerprint },
      },
    ] = await calls();
    const runbook = "https://wiki.example.com/disk?step=1&x=2";
    await post(`${fingerprint}/assign`, { to: " storage team " }, named);
    await post(`${fingerprint}/runbook`, { url: runbook }, named);
    await post(`${fingerprint}/notes`, { text: "tried day-shift-key\n<b>twice</b>\u001b[31m" }, shared);
    const answer = await post(`${fingerprint}/resolve?environment=production`, undefined, named);
    expect(answer).toMatchObject({
      assignee: "storage team",
      runbook,
      notes: [{ by: "someone", detail: "tried ***\n<b>twice</b>" }],
      history: [
        { action: "resolved", by: "day shift", environment: "production" },
        { action: "noted" },
        { action: "runbook", by: "day shift", environment: null, detail: runbook },
        { action: "assigned", detail: "storage team" },
        { action: "opened", by: null, environment: "production" },
      ],
    });
    pass(1);
    await send(report("down", production), "", sender);
    expect((await calls()).map(({ text }) => text.split("\n").slice(1))).toMatchObject([
      ["Resolved: by day shift", expect.any(String)],
      ["Assigned to: storage team", expect.any(String), `Runbook: ${runbook}`],
    ]);
    const get = (path, headers) => call(path, { headers });
    expect([await get("/v1/me", named), await get("/v1/me", shared)]).toMatchObject([
      { name: "day shift" },
      { name: null },
    ]);
    expect((await get("/v1/causes?assignee=storage+team", shared)).results).toHaveLength(1);
    expect(await post(`${fingerprint}/assign`, { to: null }, shared)).toMatchObject({
      assignee: null,
      runbook,
    });
    expect((await get("/v1/causes?assignee=storage+team", shared)).results).toEqual([]);
    expect(await post(`${fingerprint}/mute`, {}, sender)).toMatchObject({ http: 403 });
  });

  test("a cause resolves itself after a quiet time, by arrival, and its next failure reopens it", async () => {
    const { open, send, cause, calls, events } = await start({ resolveAfterMs: 2000 });
    pass(0);
    const fingerprint = await open(report("down", { ...staging, time: minutesAgo(600) }));
    pass(1 / 60);
    await send(report("down", production));
    pass(1.5 / 60);
    await eventually(async () =>
      expect(states(await cause(fingerprint))).toEqual({ production: "open", staging: "resolved" }),
    );
    pass(1 / 60);
    await eventually(async () =>
      expect(await cause(fingerprint)).toMatchObject({ status: "resolved", resolvedBy: "quiet" }),
    );
    expect((await calls())[2].text).toContain("Resolved: after 10 hours without a failure");
    await send(report("down", { ...production, time: minutesAgo(1 / 60) }));
    expect(await events()).toEqual(["reopened production"]);
  });

  test("an open cause whose reports expire is told as resolved, and its next outage has its runbook", async () => {
    const { open, send, post, calls, causes, cause } = await start({ retentionMs: 2000 });
    pass(0);
    const fingerprint = await open(report("down", production));
    await post(`${fingerprint}/runbook`, { url: "https://wiki.example.com/" });
    await post(`${fingerprint}/notes`, { text: "restart it" });
    pass(1);
    await eventually(async () => expect(await causes()).toEqual([]));
    await send(report("down", production));
    expect(await calls()).toMatchObject([
      { event: "cause.opened" },
      { event: "cause.resolved", report: null, text: expect.stringContaining("reports have expired") },
      { event: "cause.opened", cause: { runbook: "https://wiki.example.com/" } },
    ]);
    expect((await cause(fingerprint)).notes).toMatchObject([{ detail: "restart it" }]);
  });

  test("merged causes are resolved, muted and told of as one in each environment", async () => {
    const { open, send, merge, post, events, cause, causes } = await start();
    const member = await open(report("apples", staging), report("apples", production));
    pass(1);
    const head = await open(report("pears", staging));
    await post(`${member}/assign`, { to: "orchard" });
    expect(await merge(member, head)).toMatchObject({ assignee: "orchard" });
    expect(await causes("assignee=orchard")).toMatchObject([{ fingerprint: head }]);
    await events();
    await send(report("pears", production));
    await post(`${member}/resolve?environment=staging`);
    expect(await events()).toEqual(["resolved staging"]);
    expect(await causes("environment=staging&status=open")).toEqual([]);
    await post(`${head}/mute`);
    pass(1);
    await send(report("apples", staging));
    expect([await events(), states(await cause(member))]).toEqual([
      [],
      { production: "muted", staging: "muted" },
    ]);
  });

  test("several causes are resolved or muted at once", async () => {
    const { send, post, causes } = await start();
    await send(Array.from({ length: 60 }, (_, n) => report(nth(n), n ? production : staging)));
    const [first, ...others] = (await causes("limit=100"))
      .sort((a, b) => a.message.localeCompare(b.message))
      .map(({ fingerprint }) => fingerprint);
    const fingerprints = [first, ...others, "2:none"];
    expect(await post("mute?environment=production", { fingerprints, for: "1h" })).toMatchObject({
      done: others,
      missing: [first, "2:none"],
    });
    expect(await causes("muted=false")).toMatchObject([{ fingerprint: first }]);
    await post("resolve", { fingerprints });
    expect(await causes("status=open")).toEqual([]);
  });

  test("a request that could reach further than was meant, or says nothing, changes nothing", async () => {
    const { open, post, cause } = await start();
    const id = await open(report("down", production));
    for (const [path, body, http, words] of [
      [`${id}/resolve?env=staging`, undefined, 400, "?environment=NAME"],
      [`${id}/resolve?source=billing`, undefined, 400, "for nothing else"],
      [`${id}/resolve`, staging, 400, "in the query"],
      [`${id}/resolve?environment=prod`, undefined, 404, 'no report in "prod"'],
      [`${id}/resolve?environment=`, undefined, 404, "no report without an environment"],
      [`${id}/mute?for=1h`, undefined, 400, "?environment=NAME"],
      ...[
        { fro: "1h" },
        { for: "soon" },
        { for: "0s" },
        { for: "" },
        { for: -1 },
        { for: null },
        { for: "99999d" },
        "1h",
      ].map((body) => [`${id}/mute`, body, 400, '{"for": "1h30m"}']),
      [`${id}/assign`, {}, 400, '{"to"'],
      [`${id}/assign?environment=production`, { to: "x" }, 400, "every environment"],
      ...[" ", "x".repeat(2001)].map((text) => [`${id}/notes`, { text }, 400, "1 to 2000"]),
      ...["javascript:alert(1)", "wiki/disk", "https://me:secret@wiki.example.com"].map((url) => [
        `${id}/runbook`,
        { url },
        400,
        "http or https",
      ]),
      ["resolve", {}, 400, "fingerprints"],
      ["resolve", { fingerprints: Array(1001).fill(id) }, 400, "1 to 1000"],
      ["mute", { fingerprints: [id], ...staging }, 400, '{"for"'],
    ])
      expect([path, body, await post(path, body)]).toMatchObject([
        path,
        body,
        { http, detail: expect.stringContaining(words) },
      ]);
    expect((await cause(id)).history).toMatchObject([{ action: "opened" }]);
  });

  test("a database that version 4 wrote keeps each status, and goes on from there", async () => {
    const database = await newDatabase();
    const old = await loadVersion(4, database);
    const started = await startOnCall(database);
    const { causes, reports, send, calls, events } = started;
    expect(await causes()).toMatchObject(old.causes);
    expect(await reports()).toEqual(old.reports);
    await expectTrueTotals(started);
    expect(Object.fromEntries((await causes()).map((cause) => [cause.message, states(cause)]))).toEqual({
      "open in both": { production: "open", staging: "open" },
      "resolved by a person": { production: "resolved" },
      "all recovered": { production: "resolved" },
      "half recovered": { production: "open", staging: "resolved" },
      "the head": { production: "open", staging: "resolved" },
      "came back": { null: "open", staging: "resolved" },
    });
    expect(await calls()).toMatchObject([
      { event: "cause.opened", text: expect.stringContaining("open in both") },
    ]);
    expect((await causes("q=both"))[0].changes).toMatchObject([{ subject: "web" }]);

    const again = (message, rest) => ({ ...report("", rest), data: { name: "Broken", message } });
    await send([
      again("open in both", staging),
      again("resolved by a person", { ...production, time: minutesAgo(20) }),
    ]);
    expect(await events()).toEqual([]);
    await send([recovery("right", production), again("the member", staging)]);
    expect(await events()).toEqual(["resolved production", "reopened staging"]);
    await expect(runSql(database, "update inbox_causes set own_resolved_at = 1")).rejects.toThrow(
      "own_resolved_at",
    );
  });
}
