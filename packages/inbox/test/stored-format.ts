import { readFileSync } from "node:fs";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { expect, onTestFinished, vi } from "vitest";
import { startInbox } from "./start.js";

/** The fixtures never change. Every later version must answer from them what version 1 did, or more. */
export async function expectVersion1(database) {
  const expected = JSON.parse(readFileSync(new URL("fixtures/v1.json", import.meta.url), "utf8"));
  vi.setSystemTime(expected.now);
  onTestFinished(() => vi.useRealTimers());
  const hook = await startReceiver();
  const { causes, reports, send, call } = await startInbox({ database, webhook: hook.url });

  expect(await causes()).toMatchObject(expected.causes);
  const sources = expected.causes.flatMap((cause) => cause.sources.map(({ name }) => name));
  expect((await causes()).map(({ totals }) => totals.sources)).toEqual(
    expected.causes.map((cause) => cause.sources.length),
  );
  const { source, totals } = await call("/v1/filters");
  expect([source.toSorted(), totals.source]).toEqual([[...new Set(sources)].sort(), new Set(sources).size]);
  expect(await reports()).toMatchObject(expected.reports);
  expect(await reports("q=loader.1")).toHaveLength(1);
  await eventually(() =>
    expect(hook.taken()).toMatchObject([
      { event: "cause.opened", cause: { name: "KernelArgumentsMissing" } },
    ]),
  );
  const [latest] = expected.reports;
  expect(await send([latest, { ...latest, id: "new" }])).toMatchObject({ accepted: 1, duplicates: 1 });
  await send({ ...latest, id: "folded", count: 40 });
  expect(await causes()).toHaveLength(expected.causes.length);
  const { count } = expected.causes.find(({ fingerprint }) => fingerprint === latest.fingerprint);
  for (const query of ["", "since=2000-01-01&"])
    expect(await causes(`${query}fingerprint=${latest.fingerprint}`)).toMatchObject([{ count: count + 41 }]);
}
