import { backoffMs } from "@failform/runtime/backoff";
import { counted } from "@failform/runtime/words";
import type { Selectable } from "kysely";
import type { Destination, Message, Miss } from "../destinations/destination.js";
import type { Warn } from "../destinations/table.js";
import { type CallRow, type Store, type Tables, write } from "../store/tables.js";
import { composeCalls } from "./compose.js";
import { isForEndedIncident } from "./incidents.js";
import type { Callers } from "./queue.js";

type Call = Selectable<Tables["inbox_calls"]>;

// If the replica that is calling dies, another takes over this long after the call must have ended.
const LEASE_MARGIN_MS = 5000;
const BACKOFF = { firstMs: 1000, longestMs: 300_000 };
const GIVE_UP_MS = 86_400_000;

/** Makes one destination's calls that are due, in order and at least once each. */
export async function deliver(
  callers: Callers,
  key: string,
  destination: Destination,
  warn: Warn,
  signal: AbortSignal,
): Promise<void> {
  // Most of the time there is nothing to do, which takes no lock to see.
  while (!signal.aborted && (await hasWork(callers, key))) {
    const call = await write(callers, ({ db }) => claim({ ...callers, db }, key, destination));
    if (!call) return;
    const message: Message = JSON.parse(call.body);
    // Later calls have passed one that was refused, and may have ended its incident.
    const miss =
      call.holds || !(await isForEndedIncident(callers, message))
        ? await destination.send(message)
        : undefined;
    const givesUp = miss && Date.now() - call.created > GIVE_UP_MS;
    if (givesUp) warn(`gave up a call to ${destination.label} after a day: ${miss.reason}`);
    if (miss && !givesUp) {
      if (call.attempts === 0) warn(`${destination.label} failed, and will be called again: ${miss.reason}`);
      await change(callers, call, retryOf(call, miss));
    } else await callers.db.deleteFrom("inbox_calls").where("seq", "=", call.seq).execute();
  }
}

/** Calls for a route that is gone wait a day, for it or for a replica that has it. */
export async function dropUnrouted({ db, routing }: Callers, warn: Warn): Promise<void> {
  for (const table of ["inbox_untold", "inbox_calls"] as const) {
    const old = Date.now() - GIVE_UP_MS;
    const keys = await db
      .selectFrom(table)
      .select("destination")
      .distinct()
      .where("created", "<", old)
      .execute();
    for (const { destination } of keys.filter((one) => !routing.destinations.has(one.destination))) {
      const dropped = db.deleteFrom(table).where("destination", "=", destination).where("created", "<", old);
      const count = Number((await dropped.executeTakeFirstOrThrow()).numDeletedRows);
      warn(`gave up ${counted(count, "call")} after a day, as there is no longer a route ${destination}`);
    }
  }
}

async function hasWork(store: Store, key: string): Promise<boolean> {
  const first = await firstCall(store, key, 1);
  if (first) return first.due <= Date.now();
  return (await hasUntold(store, key)) || (await firstCall(store, key, 0)) !== undefined;
}

/** The next call, which no other replica then makes. What a dead destination has not had gathers for a digest. */
async function claim(tx: Callers, key: string, destination: Destination): Promise<Call | undefined> {
  let next = await firstCall(tx, key, 1);
  while (!next && (await hasUntold(tx, key)) && (await composeCalls(tx, key, destination)))
    next = await firstCall(tx, key, 1);
  next ??= await firstCall(tx, key, 0);
  if (!next || next.due > Date.now()) return undefined;
  await change(tx, next, { due: Date.now() + destination.timeoutMs + LEASE_MARGIN_MS });
  return tx.db.selectFrom("inbox_calls").selectAll().where("seq", "=", next.seq).executeTakeFirst();
}

/** The one that holds up the others, or one that was refused and is due again. */
function firstCall({ db }: Store, key: string, holds: 0 | 1): Promise<Pick<Call, "seq" | "due"> | undefined> {
  const calls = db
    .selectFrom("inbox_calls")
    .select(["seq", "due"])
    .where("destination", "=", key)
    .where("holds", "=", holds);
  return (holds ? calls : calls.where("due", "<=", Date.now())).orderBy("seq").limit(1).executeTakeFirst();
}

async function hasUntold({ db }: Store, key: string): Promise<boolean> {
  const untold = db.selectFrom("inbox_untold").select("seq").where("destination", "=", key).limit(1);
  return (await untold.executeTakeFirst()) !== undefined;
}

function retryOf({ attempts, holds }: Call, { waitMs = 0, isRefusal }: Miss): Partial<CallRow> {
  const pauseMs = Math.max(backoffMs(attempts + 1, BACKOFF), Math.min(waitMs, BACKOFF.longestMs));
  return { due: Date.now() + Math.ceil(pauseMs), attempts: attempts + 1, holds: isRefusal ? 0 : holds };
}

async function change({ db }: Store, { seq }: Pick<Call, "seq">, values: Partial<CallRow>): Promise<void> {
  await db.updateTable("inbox_calls").set(values).where("seq", "=", seq).execute();
}
