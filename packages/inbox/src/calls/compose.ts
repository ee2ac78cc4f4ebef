// What waits to be told becomes calls: one by one while the destination's allowance lasts, and otherwise as digests.
import { sql } from "kysely";
import { type Destination, DIGEST_LINES, type Message } from "../destinations/destination.js";
import { chunks, type Store, type Told } from "../store/tables.js";
import { digestOf, type Ranked, worstFirst } from "./digest.js";
import { fileUnderIncidents } from "./incidents.js";
import type { Callers } from "./queue.js";

interface Untold extends Told, Ranked {
  seq: number;
  created: number;
}

// In a minute that makes 16, and the digests of 300 causes are at most 6 more.
const ALLOWANCE = { calls: 10, oneMoreEveryMs: 10_000 };
const MAX_PARTS = 6;
const MAX_AT_ONCE = 1000;

/** Resolves to whether it took any. */
export async function composeCalls(tx: Callers, key: string, destination: Destination): Promise<boolean> {
  const { db } = tx;
  const allowance = await spendAllowance(tx, key);
  if (allowance === 0) return false;
  const waiting = await readUntold(tx, key);
  const taken = waiting.length > allowance ? waiting : waiting.slice(0, 1);
  const last = taken.at(-1);
  if (!last) return false;
  const messages = destination.keepsIncidents
    ? await fileUnderIncidents(tx, taken, {
        one: (untold) => messageOf(tx, untold),
        all: (some) => wordTogether(tx, some, 1),
      })
    : await wordTogether(tx, taken, destination.takesLongDigests ? 1 : MAX_PARTS);
  const call = { destination: key, created: last.created, due: Date.now(), attempts: 0, holds: 1 };
  for (const chunk of chunks(messages))
    await db
      .insertInto("inbox_calls")
      .values(chunk.map((message) => ({ ...call, body: JSON.stringify(message) })))
      .execute();
  await db.deleteFrom("inbox_untold").where("destination", "=", key).where("seq", "<=", last.seq).execute();
  return true;
}

/** How many calls the destination may have now, of which one is then spent. */
async function spendAllowance({ db }: Store, destination: string): Promise<number> {
  const { calls, oneMoreEveryMs } = ALLOWANCE;
  const now = Date.now();
  const stored = await db
    .selectFrom("inbox_allowances")
    .select("full_at")
    .where("destination", "=", destination)
    .executeTakeFirst();
  const aheadMs = Math.max((stored?.full_at ?? now) - now, 0);
  // It can be this far ahead only if the clock was set back, which must not silence it.
  const owedMs = aheadMs > 2 * calls * oneMoreEveryMs ? 0 : aheadMs;
  const left = Math.max(calls - Math.ceil(owedMs / oneMoreEveryMs), 0);
  if (left === 0) return 0;
  const full_at = now + owedMs + oneMoreEveryMs;
  await db
    .insertInto("inbox_allowances")
    .values({ destination, full_at })
    .onConflict((row) => row.column("destination").doUpdateSet({ full_at }))
    .execute();
  return left;
}

async function readUntold({ db }: Store, destination: string): Promise<Untold[]> {
  const { rows } = await sql<Omit<Untold, "brief"> & { brief: string }>`
    select seq, fingerprint, environment, destination, created, brief, coalesce((select count from inbox_episodes
      where fingerprint = untold.fingerprint and environment = untold.environment), 0) as count
    from inbox_untold as untold where destination = ${destination} order by seq limit ${MAX_AT_ONCE}`.execute(
    db,
  );
  return rows.map((row) => ({ ...row, brief: JSON.parse(row.brief) }));
}

async function wordTogether(tx: Callers, untold: Untold[], maxParts: number): Promise<Message[]> {
  const size = Math.max(DIGEST_LINES, Math.ceil(untold.length / maxParts));
  const parts = chunks(untold.toSorted(worstFirst), size);
  const messages: Message[] = [];
  for (const [index, part] of parts.entries()) {
    if (!part[0]) continue;
    const worst = await messageOf(tx, part[0]);
    const briefs = part.map(({ brief }) => brief);
    const which = parts.length > 1 ? ` (part ${index + 1} of ${parts.length})` : "";
    messages.push(untold.length === 1 ? worst : digestOf(briefs, worst, tx.pageUrl(), which));
  }
  return messages;
}

async function messageOf({ db }: Store, { seq }: Untold): Promise<Message> {
  const row = db.selectFrom("inbox_untold").select("message").where("seq", "=", seq);
  return JSON.parse((await row.executeTakeFirstOrThrow()).message);
}
