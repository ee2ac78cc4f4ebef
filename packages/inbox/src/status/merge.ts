import { sql } from "kysely";
import { tellOpen } from "../calls/tell.js";
import { changeCauses, readCauses } from "../store/causes.js";
import { episodesOf, readEpisodes, readTogether } from "../store/episodes.js";
import { addHistory } from "../store/history.js";
import { causesNamed, membersOf, mergedInto } from "../store/members.js";
import { removeEmptyCauses } from "../store/retention.js";
import type { CauseRow } from "../store/tables.js";
import { type Decision, noSuchCause, type Objection, readHead, type Turn } from "./desk.js";
import { takeStock } from "./resolve.js";
import { resolveRecovered } from "./resolve-recovered.js";

const MAX_MERGED = 200;

/** Together they are open wherever either was. */
export async function mergeCause(turn: Turn, cause: CauseRow, into: string): Promise<Objection | undefined> {
  const { db } = turn;
  const [target] = await causesNamed(db, [into]);
  if (!target) return noSuchCause(into);
  if (cause.fingerprint === target.fingerprint)
    return { status: 400, detail: "a cause cannot be merged into itself" };
  const head = await readHead(db, target);
  if (cause.head === head.fingerprint) return undefined;
  if (cause.head || head.fingerprint === cause.fingerprint) {
    const [one, other] = cause.head ? [cause.fingerprint, cause.head] : [into, cause.fingerprint];
    return { status: 409, detail: `${one} is merged into ${other}: unmerge it first` };
  }
  const joining = await membersOf(db, [cause.fingerprint]);
  const present = await membersOf(db, [head.fingerprint]);
  if (joining.length + present.length - 1 > MAX_MERGED) {
    const detail = `at most ${MAX_MERGED} causes can be merged into one: group more with a rule or a groupKey`;
    return { status: 409, detail };
  }
  await changeCauses(db, joining, { head: head.fingerprint });
  await changeCauses(db, [cause.fingerprint], { merged_into: target.fingerprint });
  await addHistory(turn, [{ fingerprint: head.fingerprint, action: "merged", detail: cause.fingerprint }]);
  await sumUp(turn, [head.fingerprint]);
  return undefined;
}

/** It takes back its reports, its status, and the causes that were merged into it. */
export const unmerge: Decision = async (turn, head, cause) => {
  if (!cause.head) return undefined;
  const { db } = turn;
  const members = await mergedInto(db, [head.fingerprint]);
  const under = (parent: string): string[] =>
    members
      .filter(({ merged_into }) => merged_into === parent)
      .flatMap((member) => [member.fingerprint, ...under(member.fingerprint)]);
  await changeCauses(db, under(cause.fingerprint), { head: cause.fingerprint });
  await changeCauses(db, [cause.fingerprint], { merged_into: null, head: null });
  await addHistory(turn, [
    { fingerprint: head.fingerprint, action: "unmerged", detail: cause.fingerprint },
    { fingerprint: cause.fingerprint, action: "unmerged", detail: head.fingerprint },
  ]);
  const both = [head.fingerprint, cause.fingerprint];
  await resolveRecovered(
    turn,
    await readEpisodes(db, sql`(${episodesOf(head.fingerprint)}) or (${episodesOf(cause.fingerprint)})`),
  );
  await sumUp(turn, both);
  await removeEmptyCauses(db, both);
  return undefined;
};

/** Gives these heads the status and the last sighting of their members. */
async function sumUp(turn: Turn, heads: string[]): Promise<void> {
  for (const head of (await readCauses(turn.db, heads)).values()) {
    const [latest] = await readEpisodes(
      turn.db,
      sql`${episodesOf(head.fingerprint)} order by last_seen desc limit 1`,
    );
    if (latest) await changeCauses(turn.db, [head.fingerprint], { last_seen: latest.last_seen });
    // If this leaves it resolved, that is not because this person resolved it.
    await takeStock({ ...turn, actor: null }, head);
    // It may have been told only under another name, or not at all under another's mute.
    const open = (await readTogether(turn.db, head.fingerprint)).filter(
      ({ resolved_at }) => resolved_at === null,
    );
    await tellOpen(turn, head, open);
  }
}
