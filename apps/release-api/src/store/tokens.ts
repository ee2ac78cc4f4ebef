import { createHash, randomBytes } from "node:crypto";
import type { User } from "../model/records.js";
import { keepNewest } from "./newest.js";
import { type Db, now } from "./schema.js";
import { toUser } from "./users.js";

const KEPT_PER_USER = 100;

/** Only a token's hash is stored, so each login gets a new one. The oldest give way. */
export async function issueToken(db: Db, username: string): Promise<string> {
  const token = randomBytes(20).toString("hex");
  await db
    .insertInto("release_tokens")
    .values({ hash: hashOf(token), username, created: now() })
    .execute();
  await keepNewest(db, "release_tokens", username, KEPT_PER_USER);
  return token;
}

export async function userOfToken(db: Db, token: string): Promise<User | null> {
  const row = await db
    .selectFrom("release_tokens")
    .innerJoin("release_users", "release_users.username", "release_tokens.username")
    .selectAll("release_users")
    .where("hash", "=", hashOf(token))
    .executeTakeFirst();
  return row ? toUser(row) : null;
}

/** A user's tokens, or with null everyone's. */
export async function revokeTokens(db: Db, username: string | null, except = ""): Promise<void> {
  const tokens = db.deleteFrom("release_tokens").where("hash", "<>", hashOf(except));
  await (username === null ? tokens : tokens.where("username", "=", username)).execute();
}

function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
