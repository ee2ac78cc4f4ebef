// Reports that stand for many failures, on both databases.

import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, onTestFinished, test, vi } from "vitest";
import { minutesAgo, report, startInbox } from "./start.js";

const MOST = 2 ** 31 - 1;

export function testFolding(newDatabase) {
  const start = async (options) => startInbox({ database: await newDatabase(), ...options });

  test("every figure adds up folded reports, past 32 bits, and a resend counts once", async () => {
    const hook = await startReceiver();
    const { send, causes, url } = await start({ webhook: hook.url });
    const [time, lasttime] = [minutesAgo(200), minutesAgo(2)];
    const common = { environment: "prod", subject: "job", data: { phase: "pull", fault: "user" } };
    const batch = [
      report("down", { ...common, time: minutesAgo(5) }),
      ...[1, 2, 3].map(() => report("down", { ...common, count: MOST, time, lasttime })),
    ];
    expect(await send(batch)).toMatchObject({ accepted: 4 });
    expect(await send(batch[1])).toMatchObject({ accepted: 0, duplicates: 1 });

    const count = 3 * MOST + 1;
    for (const query of [
      "",
      "source=billing",
      "phase=pull&fault=user",
      "since=1h",
      "q=down",
      "subject=job",
    ]) {
      const [cause] = await causes(query);
      expect([query, cause]).toMatchObject([
        query,
        {
          count,
          firstSeen: time,
          lastSeen: lasttime,
          sources: [{ count }],
          environments: [{ count }],
          phases: [{ count }],
          faults: [{ count }],
        },
      ]);
      expect(cause.trend.counts.reduce((sum, step) => sum + step)).toBe(count);
    }
    expect(await (await fetch(`${url}/metrics`)).text()).toMatch(
      new RegExp(`"accepted"} ${count}\n.*"duplicate"} ${MOST}\n`),
    );
    await eventually(() =>
      expect(hook.taken()).toMatchObject([
        {
          text: expect.stringContaining("New cause in billing (prod): Root: down (6,442,450,942 failures)"),
          cause: { count },
        },
      ]),
    );
  });

  test("sample subjects are masked, bounded, listed and found", async () => {
    const { send, reports, causes } = await start();
    const samples = [
      "Job/1",
      'say "b',
      "PASSWORD=hunter22",
      ...Array.from("cdefghijk", (a) => a.repeat(300)),
    ];
    await send([
      report("down", { subject: "own", count: 9, subjects: JSON.stringify(samples) }),
      report("down"),
    ]);
    const [stored] = await reports("subject=own");
    const kept = JSON.parse(stored.subjects);
    expect([kept.length, kept[3].length, ...kept.slice(0, 3)]).toEqual([
      10,
      256,
      "Job/1",
      'say "b',
      "PASSWORD=***",
    ]);
    expect((await causes())[0].subjects).toEqual(kept.toReversed());
    for (const query of ["subject=Job/1", "subject=x&subject=say+%22b", "q=job/1"])
      expect([query, await causes(query)]).toMatchObject([query, [{ count: 9 }]]);
    for (const query of ["subject=job/1", "subject=Job", "subject=b", "q=hunter22"])
      expect([query, await reports(query)]).toEqual([query, []]);
  });

  test("a folded report reopens a cause if its last failure came after the fix", async () => {
    const { send, causes, resolve } = await start();
    await send(report("down"));
    const { resolvedAt } = await resolve((await causes())[0].fingerprint);
    await send(report("down", { count: 5, time: minutesAgo(9), lasttime: minutesAgo(8) }));
    expect(await causes()).toMatchObject([{ status: "resolved", count: 6 }]);
    await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(resolvedAt)));
    await send(report("down", { count: 5, time: minutesAgo(9), lasttime: minutesAgo(-600) }));
    const [cause] = await causes();
    expect(cause).toMatchObject({ status: "open", count: 11 });
    expect(Date.parse(cause.lastSeen)).toBeLessThanOrEqual(Date.now());
  });

  test("retention takes away all that a folded report stood for", async () => {
    const database = await newDatabase();
    const first = await startInbox({ database });
    onTestFinished(() => vi.useRealTimers());
    vi.setSystemTime(Date.now() - 3 * 3_600_000);
    await first.send([report("gone", { count: MOST }), report("stays", { count: 500 })]);
    vi.useRealTimers();
    await first.send(report("stays", { count: 7 }));

    const { causes } = await startInbox({ database, retentionMs: 3_600_000 });
    await eventually(async () =>
      expect(await causes()).toMatchObject([{ count: 7, sources: [{ count: 7 }] }]),
    );
    expect((await causes())[0].trend.counts.filter(Boolean)).toEqual([7]);
  });
}
