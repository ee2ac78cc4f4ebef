import type { News } from "../calls/news.js";
import { tell } from "../calls/tell.js";
import { readAliases } from "../store/aliases.js";
import { type Arrival, type Item, isEvent, isReport } from "../store/arrival.js";
import { updateCauses } from "../store/causes.js";
import { adjustCounts } from "../store/counts.js";
import { withoutEchoes } from "../store/echoes.js";
import { episodeKey } from "../store/episodes.js";
import { insertEvents } from "../store/events.js";
import { recordHits } from "../store/record-hits.js";
import { insertRows } from "../store/rows.js";
import { chunks, FACET, type Store } from "../store/tables.js";
import { type Desk, takeTurn } from "./desk.js";
import { updateEpisodes } from "./open.js";
import { rejoinRepeated } from "./rejoin.js";
import { resolveRecovered } from "./resolve-recovered.js";

const COLUMNS = [
  ...FACET,
  "id",
  "subject",
  "samples",
  "count",
  "time",
  "span",
  "received",
  "words",
  "report",
] as const;

/** Commits reports and events with all that follows from them. Resolves to those that were not there already. */
export function saveItems(desk: Desk, items: Item[]): Promise<Set<Item>> {
  const arrivals = items.filter(isReport);
  return takeTurn(desk, null, async (tx) => {
    const aliases = await readAliases(
      tx.db,
      arrivals.map(({ row }) => row.fingerprint),
    );
    for (const { row } of arrivals) row.fingerprint = aliases.get(row.fingerprint) ?? row.fingerprint;
    const fresh: Arrival[] = [];
    for (const chunk of chunks(arrivals.filter(({ echoOf }) => !echoOf)))
      fresh.push(...(await insertNew(tx, chunk)));
    for (const chunk of chunks(arrivals.filter(({ echoOf }) => echoOf))) {
      const untold = await withoutEchoes(tx, chunk);
      if (untold.length > 0) fresh.push(...(await insertNew(tx, untold)));
    }
    const rows = fresh.map(({ row }) => row);
    await adjustCounts(tx, rows, 1);
    const events = await insertEvents(tx, items.filter(isEvent));
    const mayBeOver = await recordHits(tx, rows, events);
    const news = await updateEpisodes(tx, fresh, await updateCauses(tx, fresh));
    await tell(
      tx,
      news.filter(({ event }) => event === "opened"),
    );
    const over = await resolveRecovered(tx, mayBeOver);
    // That a known cause was back for a moment is no reason to wake anyone.
    const lasts = ({ head, episode }: News): boolean =>
      !over.has(episodeKey({ ...episode, fingerprint: head.fingerprint }));
    await tell(
      tx,
      news.filter((one) => one.event !== "opened" && lasts(one)),
    );
    await rejoinRepeated(tx, fresh);
    return new Set<Item>([...fresh, ...events]);
  });
}

async function insertNew(tx: Store, arrivals: Arrival[]): Promise<Arrival[]> {
  const { numAffectedRows } = await insertRows(
    tx,
    { table: "inbox_reports", columns: COLUMNS, tail: "on conflict do nothing" },
    arrivals.map(({ row }) => row),
  );
  const count = Number(numAffectedRows);
  if (count === arrivals.length) return arrivals;
  // Repeats are rare, so only then is it worth asking which went in. No other writer can have come between.
  const inserted = await tx.db
    .selectFrom("inbox_reports")
    .select(["source", "id"])
    .orderBy("seq", "desc")
    .limit(count)
    .execute();
  const keys = new Set(inserted.map(({ source, id }) => `${source}\n${id}`));
  return arrivals.filter(({ row }) => keys.delete(`${row.source}\n${row.id}`));
}
