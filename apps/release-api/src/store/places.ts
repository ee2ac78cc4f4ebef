// Where each user has logged in from.
import { keepNewest } from "./newest.js";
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
  await keepNewest(db, "release_places", username, KEPT_PER_USER);
}
