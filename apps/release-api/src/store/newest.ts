import type { Db } from "./schema.js";

const COLUMNS = {
  release_tokens: { key: "hash", time: "created" },
  release_places: { key: "place", time: "seen" },
} as const;

/** Deletes all of a user's rows but the newest `count`. */
export async function keepNewest(
  db: Db,
  table: keyof typeof COLUMNS,
  username: string,
  count: number,
): Promise<void> {
  const { key, time } = COLUMNS[table];
  const newest = db
    .selectFrom(table)
    .select(key)
    .where("username", "=", username)
    .orderBy(time, "desc")
    .limit(count);
  await db.deleteFrom(table).where("username", "=", username).where(key, "not in", newest).execute();
}
