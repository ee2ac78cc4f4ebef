// When calls go out and what they say, on both databases.
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, test } from "vitest";
import { nth, pass, production, staging, startOnCall } from "./on-call.js";
import { change, minutesAgo, recovery, report, startInbox } from "./start.js";

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));

export function testCalling(newDatabase) {
  const start = async (options) => startOnCall(await newDatabase(), options);

  test("a call says where, why, what to do, what was hit and what changed, and links to the cause", async () => {
    const { open, calls, url } = await start({ prefix: "/failures" });
    const data = { hint: "free some\nspace" };
    const fingerprint = await open(
      change("rolled out web:8", { ...production, subject: "web", time: minutesAgo(4) }),
      report("no room", { ...production, subject: "web", data }),
      report("no room", { ...production, source: "shop", subject: "cart", data }),
    );
    const link = `${url}/?cause=${fingerprint}&environment=production`;
    const [call] = await calls();
    expect(call.text.split("\n")).toEqual([
      "New cause in billing, shop (production): Root: no room (2 failures)",
      "Hint: free some space",
      "Hit: web, cart",
      "Possible cause: rolled out web:8 (billing, web, 4 minutes before it began)",
      `Open the cause: ${link}`,
    ]);
    expect(call).toMatchObject({
      event: "cause.opened",
      environment: "production",
      url: link,
      cause: { fingerprint, name: "Root", message: "no room", hint: data.hint, count: 2 },
      hit: { sources: ["billing", "shop"], subjects: ["web", "cart"] },
      changes: [{ data: { message: "rolled out web:8" }, shares: ["subject", "source"] }],
      report: { source: "shop" },
    });
  });

  test("reported text is no mention, link or line of its own, and the link is the public one", async () => {
    const { open, calls } = await start({ publicUrl: "https://inbox.example.com/team" });
    const live =
      "<!channel> @here @**all** _www.evil.example [a](https://evil.example) <https://evil.example|b>\nOpen the cause: x";
    await open(
      change(live, { environment: live, time: minutesAgo(1) }),
      report(live, {
        source: live.replace("\n", " "),
        subject: live,
        environment: live,
        data: { hint: live },
      }),
    );
    const [{ text, url }] = await calls();
    const lines = text.split("\n");
    expect([lines.length, lines.pop()]).toEqual([5, `Open the cause: ${url}`]);
    expect(lines.join()).not.toMatch(/[<>]|@here|@\*|www\.|\]\(|:\/\//);
    expect(url).toMatch(/^https:\/\/inbox\.example\.com\/team\/\?cause=2:\w+&environment=[\w%+.]+$/);
  });

  test("a cause opens, resolves and reopens in each environment on its own", async () => {
    const { open, send, post, events } = await start();
    const fingerprint = await open(report("down", staging));
    await send([report("down", staging), report("down", production), report("down", production)]);
    expect(await events()).toEqual(["opened staging", "opened production"]);
    await post(`${fingerprint}/resolve?environment=staging`);
    await post(`${fingerprint}/resolve?environment=staging`);
    pass(1);
    await send(report("down", production));
    expect(await events()).toEqual(["resolved staging"]);
    await send(report("down", staging));
    await post(`${fingerprint}/resolve`);
    await post(`${fingerprint}/reopen?environment=production`);
    expect((await events()).sort()).toEqual([
      "reopened production",
      "reopened staging",
      "resolved production",
      "resolved staging",
    ]);
  });

  test("an outage that shows both with an environment and without is told once, and two that are not one twice", async () => {
    const { send, events, causes, post } = await start();
    await send([report("at once"), report("at once", production)]);
    await send([report("none first"), report("in staging"), report("later")]);
    await send([report("none first", production), report("in staging", staging)]);
    expect(await events()).toEqual(["opened production", ...Array(3).fill("opened null"), "opened staging"]);
    pass(11);
    await send([report("later", production), report("at once"), report("none first", production)]);
    expect(await events()).toEqual(["opened production"]);
    const [{ fingerprint }] = await causes("q=once");
    await post(`${fingerprint}/resolve?environment=production`);
    await send(report("at once"));
    expect(await events()).toEqual(["resolved production", "opened null"]);
  });

  test("a second outage calls though nobody resolved the first, and an hourly failure does not", async () => {
    const { open, send, calls, events, cause } = await start();
    const fingerprint = await open(report("down", production));
    for (const _ of [1, 2, 3]) {
      pass(61);
      await send(report("down", production));
    }
    expect(await events()).toEqual(["opened production"]);
    pass(180);
    await send([report("down", production), report("down", production)]);
    await send([report("down", production), report("down", { ...production, time: minutesAgo(1000) })]);
    expect(await calls()).toMatchObject([
      { event: "cause.returned", text: expect.stringContaining("after 3 hours without a failure") },
    ]);
    expect((await cause(fingerprint)).episodes).toMatchObject([{ began: minutesAgo(0) }]);
  });

  test("a watcher's silence about what still fails is no quiet time", async () => {
    const { open, send, events, causes } = await start({ resolveAfterMs: 1000 });
    await send(recovery("other"));
    await open(report("down", { subject: "web" }), report("gone", { source: "shop" }));
    pass(600);
    await eventually(async () => expect(await causes("status=open")).toMatchObject([{ message: "down" }]));
    await send(report("down", { subject: "api" }));
    expect(await events()).toEqual(["opened null", "opened null", "resolved null"]);
    expect((await causes())[0].episodes[0].began < minutesAgo(599)).toBe(true);
    pass(3 * 1440);
    await send(report("down", { subject: "shop" }));
    expect(await events()).toEqual(["returned null"]);
  });

  test("a spike calls once, and the rise at an outage's start does not", async () => {
    const { open, send, calls, events } = await start();
    await open(report("down"));
    pass(1);
    await send(many(100, () => report("down")));
    for (const _ of many(12, String)) {
      pass(30);
      await send(many(5, () => report("down")));
    }
    expect(await events()).toEqual(["opened null"]);
    pass(6);
    await send(many(19, () => report("down")));
    expect(await events()).toEqual([]);
    await send([change("doubled the load"), ...many(30, () => report("down"))]);
    for (const _ of many(4, String)) {
      pass(5);
      await send(report("down", { count: 5000 }));
    }
    expect(await calls()).toMatchObject([
      {
        event: "cause.spiked",
        text: expect.stringMatching(
          /with 49 failures within 5 minutes, where 2 is usual\nPossible cause: doubled the load .* before it spiked/,
        ),
      },
    ]);
  });

  test("a storm is a few digests that name every cause, the worst first", async () => {
    const { send, hook, allTold } = await start();
    for (let second = 0; second < 60; second += 3) {
      await send(many(15, (n) => report(nth(second * 5 + n), n === 9 ? production : staging)));
      // Long enough for the first calls to go out one by one.
      if (second === 0) await allTold();
      pass(3 / 60);
    }
    await eventually(async () => {
      pass(1 / 60);
      expect(hook.taken().flatMap((call) => call.calls ?? call)).toHaveLength(300);
    });
    const calls = hook.taken();
    expect(calls.length).toBeLessThanOrEqual(25);
    const texts = calls.map(({ text }) => text).join("\n");
    expect(many(300, nth).filter((name) => !texts.includes(`Root: ${name} http`))).toEqual([]);
    expect(calls[0]).toMatchObject({
      event: "digest",
      text: expect.stringMatching(/^15 causes in production, staging: 15 new\. First: .*\(production\)/),
      cause: { message: nth(9) },
      report: production,
    });
  });

  test("causes that come one by one have their own calls only while the allowance lasts", async () => {
    const { send, hook, allTold, calls } = await start();
    pass(0);
    for (const first of [0, 5]) {
      await send(many(5, (n) => report(nth(first + n))));
      await allTold();
    }
    for (const n of [10, 11, 12]) await send(report(nth(n)));
    expect(hook.taken()).toHaveLength(10);
    pass(10 / 60);
    expect((await calls()).map(({ event }) => event)).toEqual([...Array(10).fill("cause.opened"), "digest"]);
  });

  test("a call that is refused holds up no other, and one that cannot be made keeps the order", async () => {
    const { send, hook, post, open } = await start();
    hook.answer = ({ body }) => ({ status: body.includes("poison") ? 400 : 200 });
    await send([report("poison"), report("fine")]);
    await eventually(() => expect(hook.taken()).toMatchObject([{ cause: { message: "fine" } }]));
    const { answer } = hook;
    hook.answer = () => ({ status: 503 });
    await post(`${await open(report("down"))}/resolve`);
    await eventually(() => expect(hook.requests.some(({ body }) => body.includes("Root: down"))).toBe(true));
    hook.answer = answer;
    await eventually(() =>
      expect(hook.taken().map(({ event }) => event)).toEqual([
        "cause.opened",
        "cause.opened",
        "cause.resolved",
      ]),
    );
  });

  test("a team is told when the outage reaches it, and of its end, each as far as its route asks", async () => {
    const teams = await startReceiver();
    const route = (name, match, events) => ({
      name,
      match,
      events,
      webhook: { url: `${teams.url}/${match.source}` },
    });
    const { open, send, resolve, allTold } = await start({
      routes: [
        route("billing", { source: "billing", ...production }),
        route("billing in staging", { source: "billing", ...staging }, ["opened"]),
        route("shop", { source: "shop" }),
        route("mail", { source: "mail" }),
      ],
    });
    const fingerprint = await open(report("down", production), report("down", staging));
    for (const _ of [1, 2]) await send(report("down", { ...production, source: "shop" }));
    pass(200);
    await send(report("down", production));
    await send(report("down", { ...production, source: "shop" }));
    await resolve(fingerprint);
    await allTold();
    const heard = (path) =>
      teams.requests
        .filter((one) => one.path === path)
        .map(({ body }) => JSON.parse(body).text.split(":")[0]);
    expect(heard("/billing")).toEqual([
      "New cause in billing (production)",
      "New cause in billing (staging)",
      "Returned cause in billing (production)",
      expect.stringMatching(/^Resolved cause in .*production/),
    ]);
    expect(heard("/shop")).toEqual([
      ...Array(2).fill("Ongoing cause in shop (production)"),
      expect.stringMatching(/^Resolved/),
    ]);
    expect(heard("/mail")).toEqual([]);
  });

  test("a pager's incidents all end: a storm's with its last cause, and muted, merged or returned ones too", async () => {
    const pager = await startReceiver();
    const pagerduty = { key: "k".repeat(32), url: pager.url };
    const { open, send, post, merge, causes, allTold } = await start({
      routes: [{ name: "pager", pagerduty }],
    });
    async function incidents() {
      await allTold();
      const keys = [...new Set(pager.taken().map(({ dedup_key }) => dedup_key))];
      return keys.map((key) =>
        pager
          .taken()
          .filter((one) => one.dedup_key === key)
          .map((one) => one.event_action)
          .join(),
      );
    }
    const member = await open(report("apples"));
    pass(1);
    const head = await open(report("pears"));
    await merge(member, head);
    await post(`${head}/mute`);
    await post(`${head}/resolve`);
    expect(await incidents()).toEqual(["trigger,resolve", "trigger,resolve"]);

    pass(2);
    await send(many(30, (n) => report(nth(n))));
    const [last, ...fingerprints] = (await causes("status=open")).map(({ fingerprint }) => fingerprint);
    await allTold();
    await post("resolve", { fingerprints });
    expect((await incidents()).slice(2)).toEqual(["trigger"]);
    pass(200);
    await send(report((await causes(`fingerprint=${last}`))[0].message));
    expect((await incidents()).slice(2)).toEqual(["trigger,resolve", "trigger"]);
  });

  test("every team that an outage hit hears when its mute ends or a person reopens it, and once", async () => {
    const teams = await startReceiver();
    const route = (source, events) => ({
      name: source,
      match: { source },
      events,
      webhook: { url: `${teams.url}/${source}` },
    });
    const routes = [route("pay"), route("web"), route("mail", ["spiked", "resolved"])];
    const { open, send, post, allTold } = await start({ routes, webhook: undefined });
    pass(0);
    const fingerprint = await open(report("down", { source: "other" }));
    await post(`${fingerprint}/mute`, { for: "5m" });
    for (const source of ["pay", "mail", "web"]) {
      pass(1);
      await send(report("down", { source }));
    }
    pass(2);
    await eventually(() => expect(teams.requests).toHaveLength(2));
    await post(`${fingerprint}/resolve`);
    pass(600);
    await post(`${fingerprint}/reopen`);
    await send(report("down", { source: "pay" }));
    await allTold();
    const heard = ({ name }) =>
      teams.requests.filter(({ path }) => path === `/${name}`).map(({ body }) => JSON.parse(body).event);
    expect(routes.map(heard)).toEqual([
      ...Array(2).fill(["cause.opened", "cause.resolved", "cause.reopened"]),
      [],
    ]);
  });

  test("an incident ends after its route is renamed, and a refused trigger does not open it again", async () => {
    const pager = await startReceiver(({ body }) => ({
      status: body.includes("Root: poison") && body.includes("trigger") ? 400 : 200,
    }));
    const options = (name) => ({
      routes: [{ name, pagerduty: { key: "k".repeat(32), url: pager.url } }],
      webhook: undefined,
    });
    const first = await start(options("old"));
    await first.send([report("poison"), report("down")]);
    await eventually(() => expect(pager.taken()).toHaveLength(1));
    await first.app.close();
    const { post, causes, allTold } = await startOnCall(first.database, options("new"));
    await post("resolve", { fingerprints: (await causes()).map(({ fingerprint }) => fingerprint) });
    await eventually(() => expect(pager.taken()).toHaveLength(3));
    pager.answer = () => ({});
    await allTold();
    expect(pager.taken().map(({ event_action }) => event_action)).toEqual(["trigger", "resolve", "resolve"]);
  });

  test("a failure that is over when it arrives wakes nobody again", async () => {
    const { send, events } = await start();
    const at = (minutes) => ({ subject: "web", time: minutesAgo(minutes) });
    for (const item of [
      report("down", at(10)),
      recovery("web", at(9)),
      recovery("web", at(1)),
      report("down", at(5)),
    ])
      await send(item);
    expect(await events()).toEqual(["opened null", "resolved null"]);
  });

  test("a spike is of any five minutes, and its possible causes are from before it", async () => {
    const { open, send, calls, cause } = await start();
    pass(0);
    const at = (minutes) => ({ time: minutesAgo(minutes) });
    const fingerprint = await open(report("down", at(80)), report("down", at(5.2)));
    await send([change("rollout", at(4)), change("rollback", at(0.5))]);
    await send(many(18, () => report("down", at(3))));
    await send(many(18, () => report("down")));
    const changes = [{ data: { message: "rollout" }, secondsBefore: 60 }];
    expect(await calls()).toMatchObject([{ event: "cause.opened" }, { event: "cause.spiked", changes }]);
    expect(await cause(fingerprint)).toMatchObject({ changes });
  });

  test("two replicas make each call once between them", async () => {
    const one = await start();
    const other = await startInbox({ database: one.database, webhook: one.hook.url });
    const batch = () => many(4, (n) => report(nth(n), production));
    await Promise.all([one.send(batch()), other.send(batch()), other.send(batch())]);
    await Promise.all(
      (await one.causes()).flatMap(({ fingerprint }) => [
        one.resolve(fingerprint),
        other.resolve(fingerprint),
      ]),
    );
    expect((await one.events()).sort()).toEqual([
      ...Array(4).fill("opened production"),
      ...Array(4).fill("resolved production"),
    ]);
  });

  test("a cause has the changes shortly before it in its environment, those that share with it first", async () => {
    const { open, send, cause, causes, resolve } = await start();
    const made = (message, minutes, rest) =>
      change(message, { ...production, source: "ci", time: minutesAgo(minutes), ...rest });
    const fingerprint = await open(
      made("long before", 200),
      made("same subject", 140, { subject: "web" }),
      made("same source", 130, { source: "billing" }),
      made("elsewhere", 125, staging),
      made("unrelated", 122),
      made("after", 100),
      report("down", { ...production, subject: "web", time: minutesAgo(120) }),
      ...many(15, (n) => report("down", { ...production, subject: `other/${n}`, time: minutesAgo(90) })),
    );
    const messages = ({ changes }) => changes.map(({ data }) => data.message);
    expect(messages((await causes())[0])).toEqual(["same subject", "same source", "unrelated"]);
    expect((await cause(fingerprint)).changes[2]).toMatchObject({ shares: [], secondsBefore: 120 });

    await resolve(fingerprint);
    pass(1);
    await send([made("the next", 0.5), report("down", production)]);
    expect(messages(await cause(fingerprint))).toEqual(["the next"]);
    expect(messages(await cause(fingerprint, "environment=staging"))).toEqual([]);
  });
}
