import { setImmediate } from "node:timers/promises";
import type { Lead } from "../search/look-up.js";
import { ROWS_AT_A_TIME } from "../store/slices.js";
import type { Store } from "../store/tables.js";
import { matching, type Selection } from "./filter.js";
import { windowsOf } from "./windows.js";

/** The filter, cut into stretches of time from the latest back, and kept to any `leads`. Senders are served between. */
export async function* stretchesOf(
  store: Store,
  query: Selection,
  leads: Lead[] | undefined,
  signal?: AbortSignal,
): AsyncGenerator<Selection> {
  for (const window of leads ? windowsOf(query, leads) : [query]) {
    yield* cut(store, window, signal);
    await setImmediate(undefined, { signal });
  }
}

async function* cut(
  { db, dialect }: Store,
  query: Selection,
  signal?: AbortSignal,
): AsyncGenerator<Selection> {
  const { since } = query;
  // Only for one cause does an index give the reports in order of time.
  const fingerprint = query.fingerprint?.length === 1 ? query.fingerprint : undefined;
  // A page of reports is mostly full after a short first stretch.
  let size = ROWS_AT_A_TIME[dialect] / 10;
  const firstLeftOver = (
    selection: Selection,
    order: "time" | "seq",
  ): Promise<{ time: number; seq: number } | undefined> =>
    db
      .selectFrom("inbox_reports")
      .select(["time", "seq"])
      .where(matching({ fingerprint, ...selection }))
      .orderBy(order, "desc")
      .limit(1)
      .offset(size)
      .executeTakeFirst();

  let { until } = query;
  // A report is found by its id at once.
  while (!query.id) {
    const { time } = (await firstLeftOver({ since, until }, "time")) ?? {};
    if (time === undefined) break;
    size = ROWS_AT_A_TIME[dialect];
    if (until !== time + 1) {
      yield { ...query, since: time + 1, until };
      until = time + 1;
    } else {
      // More share one millisecond than fit, so they are cut by order of arrival.
      for (let upTo = Number.MAX_SAFE_INTEGER; upTo > 0; ) {
        const after = (await firstLeftOver({ instant: { time, after: 0, upTo } }, "seq"))?.seq ?? 0;
        yield { ...query, until, instant: { time, after, upTo } };
        upTo = after;
        await setImmediate(undefined, { signal });
      }
      until = time;
    }
    await setImmediate(undefined, { signal });
  }
  yield { ...query, until };
}
