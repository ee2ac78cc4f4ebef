// What must hold on both databases. `newDatabase` gives the URL of an empty one.
import { fingerprint } from "@failform/error-envelope";
import { reportSchema } from "@failform/error-envelope/schema";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, onTestFinished, test, vi } from "vitest";
import { minutesAgo, report, startInbox } from "./start.js";

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

export function testStoring(newDatabase) {
  const start = async (options) => startInbox({ database: await newDatabase(), ...options });

  test("a report comes back whole, after a restart, with a fingerprint that the sender cannot choose", async () => {
    const database = await newDatabase();
    const first = await startInbox({ database });
    const sent = report("ディスク full'; drop table inbox_reports; --", {
      subject: "job/7",
      team: "ops",
      data: { later: { a: 1 } },
    });
    expect(await first.send({ ...sent, fingerprint: "1:mine" })).toMatchObject({ http: 200, accepted: 1 });
    await first.app.close();
    const [stored] = await (await startInbox({ database })).reports();
    expect(reportSchema.parse(stored)).toEqual({
      ...sent,
      fingerprint: fingerprint(sent.data),
      received: expect.any(String),
    });
  });

  test("a repeated source and id is ignored, in a batch, across batches and across replicas", async () => {
    const database = await newDatabase();
    const [a, b] = await Promise.all([startInbox({ database }), startInbox({ database })]);
    const batch = Array.from({ length: 250 }, (_, n) => report(`cause ${"xyz"[n % 3]}`));
    const answers = await Promise.all([
      a.send([...batch, batch[0]]),
      b.send(batch.toReversed()),
      a.send(batch.slice(99)),
    ]);
    expect(sum(answers.map(({ accepted }) => accepted))).toBe(250);
    expect(await b.send([batch[0], { ...batch[0], source: "other" }, batch[1]])).toMatchObject({
      accepted: 1,
      duplicates: 2,
    });
    expect(sum((await a.causes()).map(({ count }) => count))).toBe(251);
    expect(await a.causes("source=other")).toMatchObject([{ count: 1, message: "cause x" }]);
  });

  test("one root cause is one cause across apps, with what it hit and when", async () => {
    const { send, causes } = await start();
    const times = [3000, 125, 5, 4].map(minutesAgo);
    const down = (n) => `request ${1000 + n} to registry:5000 was refused`;
    await send(
      report(down(2), {
        source: "workflows",
        subject: "run/2",
        time: times[2],
        data: { phase: "task", hint: "start it" },
      }),
    );
    await send([
      report(down(3), {
        source: "releases",
        subject: "web",
        environment: "prod",
        time: times[3],
        data: { name: "Other" },
      }),
      report("the database refused", { time: minutesAgo(60) }),
    ]);
    await send(
      [0, 1].map((n) => report(down(n), { source: "workflows", subject: `run/${n}`, time: times[n] })),
    );

    const [registry, ...others] = await causes();
    expect(others).toMatchObject([{ message: "the database refused", count: 1 }]);
    expect(registry).toMatchObject({
      name: "Root",
      message: down(3),
      hint: "start it",
      status: "open",
      count: 4,
      firstSeen: times[0],
      lastSeen: times[3],
      sources: [
        { name: "workflows", count: 3 },
        { name: "releases", count: 1 },
      ],
      environments: [{ name: "prod", count: 1 }],
      phases: [{ name: "task", count: 1 }],
      subjects: ["web", "run/2", "run/1", "run/0"],
    });
    for (const [query, stepSeconds] of [
      ["", 3600],
      ["q=registry", 3600],
      ["since=6h", 900],
    ]) {
      const [{ trend }] = await causes(query);
      const expected = trend.counts.map(() => 0);
      for (const time of times.slice(1))
        expected[Math.floor((Date.parse(time) - Date.parse(trend.start)) / stepSeconds / 1000)]++;
      expect(trend).toMatchObject({ stepSeconds, counts: expected });
    }
  });

  test("both lists take every filter, and count only what matches", async () => {
    const { send, reports, causes, call } = await start();
    await send([
      report("Größe 100% used", {
        id: "a",
        source: "api",
        environment: "prod",
        subject: "web",
        time: minutesAgo(100),
        data: { phase: "deploy", fault: "user" },
      }),
      report("Größe 100% used", {
        id: "b",
        source: "agent",
        time: minutesAgo(10),
        data: { excerpt: "see disk_1" },
      }),
      report("100 diskx1 refused", { id: "c", source: "agent", environment: "prod", time: minutesAgo(1) }),
    ]);
    for (const [query, ids] of Object.entries({
      "source=agent": "cb",
      "source=api&source=agent": "cba",
      "environment=prod": "ca",
      "phase=deploy": "a",
      "fault=user": "a",
      "subject=web": "a",
      "since=1h": "cb",
      [`until=${minutesAgo(5)}`]: "ba",
      "since=1h&until=5m": "b",
      "q=GRÖßE": "ba",
      "q=100%25": "ba",
      "q=disk_1": "b",
      "q=used+web": "a",
      "q=phase": "",
      "q='": "",
      "source=agent&environment=prod": "c",
      "source=&q=": "cba",
      "since=2999-01-01": "",
    })) {
      expect([query, (await reports(query)).map(({ id }) => id).join("")]).toEqual([query, ids]);
      expect([query, sum((await causes(query)).map(({ count }) => count))]).toEqual([query, ids.length]);
    }
    expect(await call("/v1/filters")).toMatchObject({
      source: ["agent", "api"],
      environment: ["prod"],
      phase: ["deploy"],
      fault: ["user"],
    });
  });

  test.each(["reports?", "causes?", "causes?source=billing&", "causes?q=failed&"])(
    "pages of %s miss and repeat nothing while reports arrive",
    async (path) => {
      const { send, call } = await start();
      const times = [minutesAgo(1), minutesAgo(2)];
      await send([..."abcdefghij"].map((letter, n) => report(`cause ${letter}`, { time: times[n % 2] })));
      const seen = [];
      let cursor = "";
      do {
        const page = await call(`/v1/${path}limit=3&cursor=${cursor}`);
        seen.push(...page.results.map((result) => result.fingerprint));
        cursor = page.next;
        await send(report("a newcomer"));
      } while (cursor);
      expect([seen.length, new Set(seen).size]).toEqual([10, 10]);
    },
  );

  test("a resolved cause reopens only for a later failure, and the webhook hears of each opening once", async () => {
    const hook = await startReceiver();
    const { send, causes, resolve, call } = await start({ webhook: hook.url });
    const ahead = report("<!channel> down", { time: minutesAgo(-600) });
    await send([ahead, report("<!channel> down")]);
    await send(report("<!channel> down"));
    const [{ fingerprint: id }] = await causes();
    const { status, resolvedAt } = await resolve(id);
    expect(status).toBe("resolved");

    await send([ahead, report("<!channel> down", { time: minutesAgo(1) })]);
    expect(await resolve(id)).toMatchObject({ resolvedAt, count: 4 });
    expect([await causes("status=open"), await causes("status=resolved")]).toMatchObject([
      [],
      [{ fingerprint: id }],
    ]);

    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(resolvedAt)));
    await send([report("<!channel> down"), report("<!channel> down")]);
    expect(await call(`/v1/causes/${id}`)).toMatchObject({
      status: "open",
      resolvedAt: null,
      reopenedAt: expect.any(String),
      count: 6,
    });
    await send(report("the last"));
    await eventually(() =>
      expect(hook.taken()).toMatchObject([
        {
          event: "cause.opened",
          text: expect.stringMatching(/^New cause in billing: Root: &lt;!channel&gt; down/),
          cause: { fingerprint: id },
          report: { source: "billing" },
        },
        { event: "cause.resolved", cause: { fingerprint: id } },
        { event: "cause.reopened", cause: { fingerprint: id } },
        { cause: { message: "the last" } },
      ]),
    );
  });

  test("a webhook call outlasts an outage and a restart, and its URL is not logged", async () => {
    const hook = await startReceiver(() => ({ status: 500 }));
    const options = {
      database: await newDatabase(),
      webhook: `${hook.url.replace("//", "//ci:phrase@")}/private-path`,
    };
    const first = await startInbox(options);
    await first.send(report("down"));
    await eventually(() =>
      expect(first.warnings).toEqual([expect.stringMatching(/^the webhook at 127.0.0.1:\d+ failed.*500$/)]),
    );
    await first.app.close();

    hook.answer = () => ({});
    const [second] = await Promise.all([startInbox(options), startInbox(options)]);
    await eventually(async () =>
      expect(await (await fetch(`${second.url}/metrics`)).text()).toContain("pending_webhooks 0"),
    );
    expect(hook.taken()).toMatchObject([{ id: JSON.parse(hook.requests[0].body).id }]);
    expect(hook.requests[0]).toMatchObject({
      path: "/private-path",
      headers: { authorization: `Basic ${btoa("ci:phrase")}` },
    });
  });

  test("retention goes by arrival, and keeps the counts true", async () => {
    const database = await newDatabase();
    const first = await startInbox({ database });
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() - 3 * 3_600_000);
    await first.send([
      report("gone", { source: "old" }),
      ...Array.from({ length: 600 }, () => report("stays")),
    ]);
    vi.useRealTimers();
    await first.send([report("stays"), report("late", { time: "1970-01-01T00:00:00Z" })]);

    const { causes, reports, call } = await startInbox({ database, retentionMs: 3_600_000 });
    await eventually(async () =>
      expect(await causes()).toMatchObject([{ message: "stays", count: 1 }, { message: "late" }]),
    );
    expect(await reports()).toHaveLength(2);
    expect(sum((await causes())[0].trend.counts)).toBe(1);
    expect(await call("/v1/filters")).toMatchObject({ source: ["billing"] });
  });

  test("text that a database would refuse or cut is cleaned, and the longest keys fit", async () => {
    const { send, reports } = await start();
    const noise = (length) =>
      Array.from({ length }, (_, n) => String.fromCharCode(0x4e00 + ((n * 7919) % 20_000))).join("");
    const long = {
      id: noise(256),
      source: noise(256),
      environment: noise(5000),
      data: { phase: noise(5000), fault: noise(4000) },
    };
    const dirty = report("a\0b\ud800\x1b[31mc", {
      subject: "x\0y",
      environment: "\0",
      data: { phase: "p\0" },
    });
    expect(
      await send([report("long", long), dirty, report("old", { time: "0001-01-01T00:00:00Z" })]),
    ).toMatchObject({ accepted: 3 });
    expect(await reports("subject=xy")).toMatchObject([
      { data: { phase: "p", cause: { message: "ab\ufffdc" } } },
    ]);
  });
}
