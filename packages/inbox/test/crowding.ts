// One sender that makes up names, on both databases. `size` is more rows than one query reads.

import { eventually } from "@failform/test-support/receiver";
import { expect, onTestFinished, test, vi } from "vitest";
import { minutesAgo, report, startInbox } from "./start.js";

export function testCrowding(newDatabase, size) {
  test("each list gives its most frequent and a total, under every filter", {
    timeout: 180_000,
  }, async () => {
    const { send, call, causes, reports } = await startInbox({ database: await newDatabase() });
    // All in one millisecond, which a search cannot cut by time.
    const time = minutesAgo(1);
    const one = (message, name, more) =>
      report(message, { source: name, environment: "prod", time, data: { phase: name }, ...more });
    await send(["before", "also before"].map((message) => one(message, "other")));
    for (let first = 0; first < size; first += 500)
      await send(Array.from({ length: 500 }, (_, n) => one("down", `n${first + n}`)));
    await send([one("down", "zz", { count: 9 }), one("down", "n999", { count: 4 }), one("after", "other")]);

    const top = [
      { name: "zz", count: 9 },
      { name: "n999", count: 5 },
      { name: "n0", count: 1 },
    ];
    for (const query of ["", "environment=prod", "since=1h", "q=failed"]) {
      const all = await causes(query);
      const cause = all.find(({ message }) => message === "down");
      expect([
        query,
        all.length,
        cause.sources.length,
        cause.sources.slice(0, 3),
        cause.phases.slice(0, 3),
      ]).toEqual([query, 4, 50, top, top]);
      expect(cause).toMatchObject({
        count: size + 13,
        totals: { sources: size + 1, phases: size + 1, environments: 1, faults: 0 },
        partial: false,
      });
      expect(cause.trend.counts.filter(Boolean)).toEqual([size + 13]);

      const first = await call(`/v1/causes?${query}&limit=1`);
      expect([...first.results, ...(await causes(`${query}&cursor=${first.next}`))]).toMatchObject(
        all.map(({ fingerprint }) => ({ fingerprint })),
      );
    }
    const { source, totals } = await call("/v1/filters");
    expect([source.length, source.slice(0, 4), totals]).toEqual([
      200,
      ["zz", "n999", "other", "n0"],
      { source: size + 2, phase: size + 2, environment: 1, fault: 0 },
    ]);
    expect(await causes("source=n998")).toMatchObject([{ count: 1, totals: { sources: 1 } }]);
    expect(await reports("source=other")).toHaveLength(3);
  });

  test("names leave the lists and their totals with their last report", async () => {
    const database = await newDatabase();
    const first = await startInbox({ database });
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() - 3 * 3_600_000);
    await first.send(
      Array.from({ length: 700 }, (_, n) => report("down", { source: `n${n}`, environment: "old" })),
    );
    vi.useRealTimers();
    await first.send(report("down", { source: "n5" }));

    const { causes, call } = await startInbox({ database, retentionMs: 3_600_000 });
    await eventually(async () =>
      expect(await causes()).toMatchObject([
        { sources: [{ name: "n5", count: 1 }], environments: [], totals: { sources: 1, environments: 0 } },
      ]),
    );
    expect(await call("/v1/filters")).toMatchObject({
      source: ["n5"],
      totals: { source: 1, environment: 0 },
    });
  });
}
