// Where each user has logged in from.
import { type Db, now } from "./schema.js";

const KEPT_PER_USER = 20;

export async function isKnownPlace(db: Db, username: string, place: string): Promise<boolean> {
  const places = db.selectFrom("release_places").select("place").where("username", "=", username);
  return (await places.where("place", "=", place).execute()).length > 0;
}

/** Those that were used longest ago give way. */
export async function rememberPlace(db: Db, username: string, place: string): Promise<void> {
  const seen = now();
  await db
    .insertInto("release_places")
    .values({ username, place, seen })
    .onConflict((conflict) => conflict.columns(["username", "place"]).doUpdateSet({ seen }))
    .execute();
  const newest = db
    .selectFrom("release_places")
    .select("place")
    .where("username", "=", username)
    .orderBy("seen", "desc")
    .limit(KEPT_PER_USER);
  await db
    .deleteFrom("release_places")
    .where("username", "=", username)
    .where("place", "not in", newest)
    .execute();
}
