import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import { deleteRows, insertRows } from "./rows.js";
import {
  ALL_CAUSES,
  type CountTable,
  chunks,
  DIMENSIONS,
  type Facet,
  KEYS,
  type ReportRow,
  type Store,
  type Tables,
} from "./tables.js";

export const HOUR_MS = 3_600_000;
export const TREND_HOURS = 24;

type Counted = Facet & Pick<ReportRow, "count" | "time" | "span">;
type Change = { count: number; first_seen?: number; last_seen?: number } & Record<string, unknown>;

const WIDEN_TIMES = `,
  first_seen = case when excluded.first_seen < kept.first_seen then excluded.first_seen else kept.first_seen end,
  last_seen = case when excluded.last_seen > kept.last_seen then excluded.last_seen else kept.last_seen end`;

/** Counts reports in (1) or out (-1) of every running total. */
export function adjustCounts(tx: Store, reports: Counted[], sign: 1 | -1): Promise<void> {
  return adjust(tx, reports, sign, [ALL_CAUSES]);
}

/** Counts reports out of the causes that they `left`, and into those that they `joined`. */
export async function moveCounts(tx: Store, left: Counted[], joined: Counted[]): Promise<void> {
  if (left.length === 0) return;
  const leaving = groupBy(left, ({ fingerprint }) => fingerprint);
  const totals = tx.db.selectFrom("inbox_cause_totals").selectAll();
  // A cause that loses all its reports is dropped, which takes a fraction of the time of counting it down.
  const emptied = (await totals.where("fingerprint", "in", [...leaving.keys()]).execute())
    .filter(({ fingerprint, count }) => count === failuresIn(leaving.get(fingerprint) ?? []))
    .map(({ fingerprint }) => fingerprint);
  for (const fingerprint of emptied) leaving.delete(fingerprint);
  for (const table of emptied.length > 0 ? Object.keys(KEYS) : [])
    await sql`delete from ${sql.table(table)} where fingerprint in (${sql.join(emptied)})`.execute(tx.db);
  await adjust(tx, [...leaving.values()].flat(), -1, []);
  await adjust(tx, joined, 1, []);
}

/** `alsoUnder` are the fingerprints whose shares change with those of each report's own cause. */
async function adjust(tx: Store, reports: Counted[], sign: 1 | -1, alsoUnder: string[]): Promise<void> {
  const oldest = oldestHour(Date.now());
  const changes = reports.map(({ fingerprint, source, environment, phase, fault, count, time, span }) => ({
    fingerprint,
    source,
    environment,
    phase,
    fault,
    hour: time - (time % HOUR_MS),
    count: sign * count,
    first_seen: time - span,
    last_seen: time,
  }));
  const totals = sumUp("inbox_facet_totals", changes);
  const recent = changes.filter(({ last_seen }) => last_seen >= oldest);
  const hours = sumUp("inbox_facet_hours", recent);
  await add(tx, "inbox_facet_totals", totals);
  await add(tx, "inbox_facet_hours", hours);
  await add(tx, "inbox_cause_totals", sumUp("inbox_cause_totals", totals));
  await add(tx, "inbox_cause_hours", sumUp("inbox_cause_hours", hours));

  const shares: Tables["inbox_cause_shares"][] = [];
  for (const total of totals) {
    for (const dimension of DIMENSIONS) {
      const { fingerprint, count, [dimension]: name } = total;
      if (!name) continue;
      for (const owner of [fingerprint, ...alsoUnder])
        shares.push({ fingerprint: owner, dimension, name, count });
    }
  }
  const cameOrWent = await add(tx, "inbox_cause_shares", sumUp("inbox_cause_shares", shares));
  const names = cameOrWent.map(({ fingerprint, dimension }) => ({ fingerprint, dimension, count: sign }));
  await add(tx, "inbox_share_counts", sumUp("inbox_share_counts", names));
}

export function failuresIn(reports: { count: number }[]): number {
  return reports.reduce((sum, { count }) => sum + count, 0);
}

/** The start of the oldest hour that a trend shows. */
export function oldestHour(now: number): number {
  return (Math.floor(now / HOUR_MS) + 1 - TREND_HOURS) * HOUR_MS;
}

/** One change for each of the table's rows. */
function sumUp<Row extends Change>(table: CountTable, changes: Row[]): Row[] {
  const sums = new Map<string, Row>();
  for (const change of changes) {
    const key = keyOf(table, change);
    const sum = sums.get(key);
    if (!sum) {
      sums.set(key, { ...change });
      continue;
    }
    sum.count += change.count;
    if (Number(change.first_seen) < Number(sum.first_seen)) sum.first_seen = change.first_seen;
    if (Number(change.last_seen) > Number(sum.last_seen)) sum.last_seen = change.last_seen;
  }
  return [...sums.values()];
}

/** Applies the changes, and removes rows that fall to nothing. Resolves to the shares that came or went. */
async function add<Table extends CountTable, Row extends Tables[Table] & Change>(
  tx: Store,
  table: Table,
  changes: Row[],
): Promise<Row[]> {
  const key: readonly string[] = KEYS[table];
  const hasTimes = table.endsWith("_totals");
  const columns = [...key, "count", ...(hasTimes ? ["first_seen", "last_seen"] : [])];
  const needsResult = table === "inbox_cause_shares" || failuresIn(changes) < 0;
  const tail = `on conflict (${key}) do update set count = kept.count + excluded.count
    ${hasTimes ? WIDEN_TIMES : ""} ${needsResult ? `returning ${key}, count` : ""}`;
  const cameOrWent: Row[] = [];
  for (const chunk of chunks(changes)) {
    const { rows } = await insertRows(tx, { table, columns, tail }, chunk);
    if (!needsResult) continue;
    const counts = new Map(rows.map((row) => [keyOf(table, row), row.count]));
    cameOrWent.push(
      ...chunk.filter((change) => counts.get(keyOf(table, change)) === Math.max(change.count, 0)),
    );
    const emptied = rows.filter(({ count }) => count <= 0);
    if (emptied.length > 0) await deleteRows(tx, { table, key }, emptied);
  }
  return cameOrWent;
}

function keyOf(table: CountTable, row: Change): string {
  let key = "";
  for (const column of KEYS[table]) key += `${row[column]}\0`;
  return key;
}
