import { setImmediate } from "node:timers/promises";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import { type CountTable, KEYS, type Store } from "./tables.js";

/** How many rows one query reads. SQLite answers on the event loop, where every sender waits for it. */
export const ROWS_AT_A_TIME = { sqlite: 5000, postgres: 20_000 };

type Condition = RawBuilder<SqlBool>;

/** Conditions that cut a table of counts, or these causes' part of it, into slices. Senders are served between. */
export async function* slicesOf(
  store: Store,
  table: CountTable,
  fingerprints?: string[],
  signal?: AbortSignal,
): AsyncGenerator<Condition> {
  const key: readonly string[] = KEYS[table];
  if (!fingerprints) return yield* cut(store, table, key, sql`1 = 1`, signal);
  const all = sql<SqlBool>`fingerprint in (${sql.join(fingerprints)})`;
  if (!(await endOfSlice(store, table, key, all))) return yield all;
  for (const fingerprint of fingerprints)
    yield* cut(store, table, key.slice(1), sql`fingerprint = ${fingerprint}`, signal);
}

async function* cut(
  store: Store,
  table: CountTable,
  key: readonly string[],
  scope: Condition,
  signal?: AbortSignal,
): AsyncGenerator<Condition> {
  const columns = sql.raw(key.join());
  for (let rest = scope; ; ) {
    const end = await endOfSlice(store, table, key, rest);
    yield end ? sql`${rest} and (${columns}) < (${end})` : rest;
    await setImmediate(undefined, { signal });
    if (!end) return;
    rest = sql`${scope} and (${columns}) >= (${end})`;
  }
}

/** The key of the first row that does not fit in a slice. */
async function endOfSlice(
  { db, dialect }: Store,
  table: CountTable,
  key: readonly string[],
  where: Condition,
): Promise<RawBuilder<unknown> | undefined> {
  const columns = sql.raw(key.join());
  const { rows } = await sql<Record<string, unknown>>`select ${columns} from ${sql.table(table)}
    where ${where} order by ${columns} limit 1 offset ${ROWS_AT_A_TIME[dialect]}`.execute(db);
  const [row] = rows;
  return row && sql.join(key.map((column) => row[column]));
}
