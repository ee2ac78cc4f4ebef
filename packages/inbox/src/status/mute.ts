import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { tellOpen } from "../calls/tell.js";
import { readCauses } from "../store/causes.js";
import { FOR_GOOD, readMutes } from "../store/mutes.js";
import { insertRows } from "../store/rows.js";
import { type CauseRow, chunks, type EpisodeRow, type MuteRow, type Store } from "../store/tables.js";
import { type Decision, type Desk, type Turn, takeTurn } from "./desk.js";
import { record, wholesIn } from "./resolve.js";

const MUTES_AT_A_TIME = 25;
const COLUMNS = ["fingerprint", "everywhere", "environment", "since", "until"] as const;

/** Without `forMs`, for good. It takes the place of the mutes that it covers. */
export function mute(environments: string[] | undefined, forMs?: number): Decision {
  return async (turn, head) => {
    const wholes = await wholesIn(turn, head, environments);
    if ("status" in wholes) return wholes;
    const { fingerprint } = head;
    const until = forMs === undefined ? FOR_GOOD : Date.now() + forMs;
    // What began under an earlier mute is still untold when this one ends.
    const since = Math.min(
      Date.now(),
      ...(await takeMutes(turn, head, environments)).map((old) => old.since),
    );
    const places = environments?.map((environment) => ({ everywhere: 0, environment })) ?? [
      { everywhere: 1, environment: "" },
    ];
    await addMutes(
      turn,
      places.map((place) => ({ fingerprint, ...place, since, until })),
    );
    await record(
      turn,
      head,
      "muted",
      environments,
      forMs === undefined ? null : new Date(until).toISOString(),
    );
    return undefined;
  };
}

export function unmute(environments?: string[]): Decision {
  return async (turn, head) => {
    const wholes = await wholesIn(turn, head, environments);
    if ("status" in wholes) return wholes;
    const ended = await takeMutes(turn, head, environments);
    if (ended.length === 0) return undefined;
    await record(turn, head, "unmuted", environments);
    // Whoever does this knows how it stands, so only what nobody has heard of is told.
    await tellStillFailing(turn, head, wholes, Math.min(...ended.map(({ since }) => since)), undefined);
    return undefined;
  };
}

/** Removes the mutes that have run out, and calls for what failed meanwhile and is still open. */
export async function endMutes(desk: Desk, signal: AbortSignal): Promise<void> {
  const over = ({ db }: Store): Promise<MuteRow[]> =>
    db
      .selectFrom("inbox_mutes")
      .selectAll()
      .where("until", "<=", Date.now())
      .limit(MUTES_AT_A_TIME)
      .execute();
  while (!signal.aborted && (await over(desk)).length > 0) {
    await takeTurn(desk, null, async (turn) => {
      for (const one of await over(turn)) await endMute(turn, one);
    });
    await setImmediate();
  }
}

async function endMute(turn: Turn, ended: MuteRow): Promise<void> {
  await removeMute(turn, ended);
  const head = (await readCauses(turn.db, [ended.fingerprint])).get(ended.fingerprint);
  if (!head || head.head) return;
  const environments = ended.everywhere ? undefined : [ended.environment];
  await record(turn, head, "unmuted", environments);
  const wholes = await wholesIn(turn, head, environments);
  if (!("status" in wholes)) await tellStillFailing(turn, head, wholes, ended.since, "unmuted");
}

async function tellStillFailing(
  turn: Turn,
  head: CauseRow,
  wholes: EpisodeRow[],
  since: number,
  event: "unmuted" | undefined,
): Promise<void> {
  const failing = wholes.filter(({ resolved_at, heard }) => resolved_at === null && heard >= since);
  await tellOpen(turn, head, failing, { event });
}

/** Removes and gives what mutes it there. A mute for everywhere goes on in its other environments. */
async function takeMutes(turn: Turn, head: CauseRow, environments?: string[]): Promise<MuteRow[]> {
  const mutes = (await readMutes(turn.db, [head.fingerprint])).get(head.fingerprint) ?? [];
  const taken = mutes.filter(
    ({ everywhere, environment }) => everywhere || (environments?.includes(environment) ?? true),
  );
  for (const one of taken) await removeMute(turn, one);
  const wide = environments && taken.find(({ everywhere }) => everywhere);
  const wholes = wide ? await wholesIn(turn, head) : [];
  if (!wide || "status" in wholes) return taken;
  const others = wholes.filter(({ environment }) => !environments.includes(environment));
  await addMutes(
    turn,
    others.map(({ environment }) => ({ ...wide, everywhere: 0, environment })),
  );
  return taken;
}

async function addMutes(tx: Store, mutes: MuteRow[]): Promise<void> {
  for (const chunk of chunks(mutes))
    await insertRows(tx, { table: "inbox_mutes", columns: COLUMNS, tail: "on conflict do nothing" }, chunk);
}

async function removeMute({ db }: Store, { fingerprint, everywhere, environment }: MuteRow): Promise<void> {
  await sql`delete from inbox_mutes
    where fingerprint = ${fingerprint} and everywhere = ${everywhere} and environment = ${environment}`.execute(
    db,
  );
}
