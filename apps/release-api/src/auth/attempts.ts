import { createHash } from "node:crypto";
import { sql } from "kysely";
import { Refusal, refuse } from "../failures/refusal.js";
import { isKnownPlace } from "../store/places.js";
import type { Db } from "../store/schema.js";
import type { Client } from "./client.js";

const WINDOW_MS = 5 * 60_000;
// Each client's attempts wait in a queue of their own. These bound the memory, and the hashes at once.
const MAX_QUEUES = 64;
const MAX_WAITING = 100;

/** No username has a space. */
export const BOOTSTRAP = "the bootstrap secret";

type Check = () => boolean | Promise<boolean>;

/** How many wrong guesses may be counted against a subject in one window. */
interface Limit {
  subject: string;
  most: number;
}

const queues = new Map<string, { last: Promise<unknown>; waiting: number }>();

/**
 * Checks a user's secret, unless too many guesses have failed. A place that the user has logged in from
 * answers only for its own guesses, so no number of strangers can lock it out.
 */
export async function limitingAttempts(
  db: Db,
  username: string,
  client: Client,
  isRight: Check,
): Promise<boolean> {
  const { network, site, place } = client;
  if (await isKnownPlace(db, username, place)) {
    const own = limit(10, "known", username, place);
    return inQueue(own.subject, () => attempt(db, own, [], isRight));
  }
  if (queues.size >= MAX_QUEUES && !queues.has(site ?? network)) throw busy();
  const shared = [
    limit(100, "network", network),
    ...(site ? [limit(30, "site", username, site)] : []),
    limit(100, "user", username),
  ];
  const own = limit(10, "new", username, network);
  return inQueue(site ?? network, () => attempt(db, own, shared, isRight));
}

/** Hashed, as people type their password for their name. */
function limit(most: number, ...names: string[]): Limit {
  return { most, subject: createHash("sha256").update(JSON.stringify(names)).digest("base64url") };
}

/** One after another, so that many right ones at once do not add up. */
async function inQueue(name: string, work: () => Promise<boolean>): Promise<boolean> {
  const queue = queues.get(name) ?? { last: Promise.resolve(), waiting: 0 };
  if (queue.waiting >= MAX_WAITING) throw busy();
  queues.set(name, queue);
  queue.waiting++;
  const result = queue.last.then(work);
  queue.last = result.catch(() => {});
  try {
    return await result;
  } finally {
    if (--queue.waiting === 0) queues.delete(name);
  }
}

/** Counted before it is made, and in the database, so that other replicas give no more guesses. */
async function attempt(db: Db, own: Limit, shared: Limit[], isRight: Check): Promise<boolean> {
  const limits = [own, ...shared];
  // One that is refused counts for nothing, or one client could use up what all of them share.
  await requireRoom(db, limits);
  await db.deleteFrom("release_attempts").where("expires", "<=", Date.now()).execute();
  for (const each of limits) await count(db, each);
  if (!(await isRight())) return false;

  await db.deleteFrom("release_attempts").where("subject", "=", own.subject).execute();
  // Only this attempt is taken back: logging in to one's own account must not buy guesses at another.
  const takeBack = db
    .updateTable("release_attempts")
    .set({ attempts: sql`attempts - 1` })
    .where("attempts", ">", 0);
  for (const { subject } of shared) await takeBack.where("subject", "=", subject).execute();
  return true;
}

async function requireRoom(db: Db, limits: Limit[]): Promise<void> {
  const full = await db
    .selectFrom("release_attempts")
    .select("expires")
    .where((is) =>
      is.or(limits.map(({ subject, most }) => is("subject", "=", subject).and("attempts", ">=", most))),
    )
    .where("expires", ">", Date.now())
    .orderBy("expires", "desc")
    .executeTakeFirst();
  if (full) throw tooManyUntil(full.expires);
}

async function count(db: Db, { subject, most }: Limit): Promise<void> {
  const { attempts, expires } = await db
    .insertInto("release_attempts")
    .values({ subject, attempts: 1, expires: Date.now() + WINDOW_MS })
    .onConflict((conflict) =>
      conflict.column("subject").doUpdateSet({ attempts: sql`release_attempts.attempts + 1` }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
  if (attempts > most) throw tooManyUntil(expires);
}

function tooManyUntil(expires: number): Refusal {
  const seconds = Math.max(1, Math.ceil((expires - Date.now()) / 1000));
  return new Refusal(429, { detail: `Too many failed attempts. Try again in ${seconds} seconds.` }, seconds);
}

function busy(): Refusal {
  return refuse(429, "Too many logins are waiting. Try again in a moment.");
}
