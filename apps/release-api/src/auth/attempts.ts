import { sql } from "kysely";
import { Refusal } from "../refusal.js";
import type { Db } from "../store/schema.js";

const LIMIT = 10;
const WINDOW_MS = 5 * 60_000;

export class TooManyAttempts extends Refusal {
  constructor(readonly seconds: number) {
    super(429, { detail: `Too many failed attempts. Try again in ${seconds} seconds.` });
  }
}

type Check = () => boolean | Promise<boolean>;

const queues = new Map<string, Promise<unknown>>();

/** Checks a secret, unless too many guesses at it have failed. Many right ones at once do not add up. */
export function limitingAttempts(db: Db, subject: string, isRight: Check): Promise<boolean> {
  const verdict = (queues.get(subject) ?? Promise.resolve()).then(() => attempt(db, subject, isRight));
  const done: Promise<unknown> = verdict
    .catch(() => {})
    .then(() => queues.get(subject) === done && queues.delete(subject));
  queues.set(subject, done);
  return verdict;
}

/** Counted before it is made, and in the database, so that other replicas give no more guesses. */
async function attempt(db: Db, subject: string, isRight: Check): Promise<boolean> {
  await db.deleteFrom("release_attempts").where("expires", "<=", Date.now()).execute();
  const { attempts, expires } = await db
    .insertInto("release_attempts")
    .values({ subject, attempts: 1, expires: Date.now() + WINDOW_MS })
    .onConflict((conflict) =>
      conflict.column("subject").doUpdateSet({ attempts: sql`release_attempts.attempts + 1` }),
    )
    .returningAll()
    .executeTakeFirstOrThrow();
  if (attempts > LIMIT) throw new TooManyAttempts(Math.max(1, Math.ceil((expires - Date.now()) / 1000)));
  if (!(await isRight())) return false;
  await db.deleteFrom("release_attempts").where("subject", "=", subject).execute();
  return true;
}
