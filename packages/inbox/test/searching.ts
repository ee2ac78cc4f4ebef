// Searches of more reports than the inbox reads at a time, on both databases.
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { report, startInbox } from "./start.js";

export function testSearching(newDatabase) {
  test("a search of a large inbox misses and repeats nothing", { timeout: 120_000 }, async () => {
    const { app, send, call, warnings } = await startInbox({ database: await newDatabase() });
    const now = Date.now();
    // Latest first. Seven share each time, so some lie on both sides of wherever a search pauses.
    const sent = Array.from({ length: 11_000 }, (_, n) =>
      report(n % 2 ? "always" : `cause ${"ghijklmnopq"[Math.floor(n / 1000)]}`, {
        id: `r${n}`,
        time: new Date(now - Math.floor(n / 7) * 1000).toISOString(),
        subject: n % 5 < 3 ? "needle" : "hay",
        environment: n % 1000 === 0 ? "rare" : undefined,
      }),
    );
    for (let end = sent.length; end > 0; end -= 1000) await send(sent.slice(end - 1000, end).toReversed());

    async function all(path) {
      const results = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await call(`/v1/${path}&cursor=${cursor}`);
        results.push(...page.results);
        cursor = page.next;
      }
      return results;
    }
    const ids = (reports) => reports.map(({ id }) => id);
    const needles = sent.filter(({ subject }) => subject === "needle");
    const withCause = (message) => needles.filter(({ data }) => data.cause.message === message);
    expect(ids(await all("reports?q=needle&limit=1000"))).toEqual(ids(needles));
    const rare = sent.filter(({ environment }) => environment);
    expect(ids(await all("reports?environment=rare&limit=9"))).toEqual(ids(rare));

    const causes = await all("causes?q=needle&limit=5");
    const lastSeen = causes.map((cause) => cause.lastSeen);
    expect([causes.length, lastSeen]).toEqual([12, lastSeen.toSorted().toReversed()]);
    for (const { message, count, firstSeen, lastSeen, trend } of causes) {
      const own = withCause(message);
      expect([message, count, firstSeen, lastSeen]).toEqual([
        message,
        own.length,
        own.at(-1).time,
        own[0].time,
      ]);
      expect(trend.counts.reduce((sum, step) => sum + step)).toBe(own.length);
    }

    const { fingerprint } = causes.find(({ message }) => message === "always");
    expect(await all(`causes?q=needle&fingerprint=${fingerprint}`)).toMatchObject([{ count: 3300 }]);
    const between = `since=${sent[10_500].time}&until=${sent[700].time}`;
    expect((await all(`causes?${between}`)).reduce((sum, { count }) => sum + count, 0)).toBe(10_507 - 707);

    // A search that its caller has left is nothing to warn of, even if the database closes under it.
    const closed = new Promise((resolve) =>
      app.server.once("request", ({ socket }) =>
        setImmediate(() => resolve(socket.destroy() && app.close())),
      ),
    );
    await expect(call("/v1/causes?q=needle")).rejects.toThrow("fetch failed");
    await closed;
    await setTimeout(50);
    expect(warnings).toEqual([]);
  });
}
