// What people decide about causes. A merge moves no report, so it is as quick to make as to undo.
import { readAliases } from "./aliases.js";
import { readCauses } from "./causes.js";
import { type CauseRow, type Queries, type Store, write } from "./tables.js";

/** Why nothing was changed. */
export interface Objection {
  status: number;
  detail: string;
}

const MAX_MERGED = 200;

/** The cause that each fingerprint names, be it merged or not. */
export async function causesNamed(db: Queries, fingerprints: string[]): Promise<CauseRow[]> {
  const aliases = await readAliases(db, fingerprints);
  const causes = await readCauses(db, [...fingerprints, ...aliases.values()]);
  return fingerprints.flatMap((name) => causes.get(name) ?? causes.get(aliases.get(name) ?? name) ?? []);
}

/** The causes that were merged into these, directly or not. */
export async function mergedInto(db: Queries, heads: string[]): Promise<CauseRow[]> {
  if (heads.length === 0) return [];
  const merged = db.selectFrom("inbox_causes").selectAll().where("head", "in", heads);
  return merged.orderBy("last_seen", "desc").orderBy("fingerprint").execute();
}

export function headOf({ head, fingerprint }: CauseRow): string {
  return head ?? fingerprint;
}

/** Resolving twice keeps the first time, which is what later failures are held against. */
export function setResolved(store: Store, fingerprint: string, isResolved: boolean): Promise<undefined> {
  return write(store, async ({ db }) => {
    for (const cause of await causesNamed(db, [fingerprint])) {
      await db
        .updateTable("inbox_causes")
        .set({ resolved_at: isResolved ? Date.now() : null })
        .where("fingerprint", "=", headOf(cause))
        .where("resolved_at", isResolved ? "is" : "is not", null)
        .execute();
    }
    return undefined;
  });
}

/** Together they are open if either was. */
export function merge(store: Store, fingerprint: string, into: string): Promise<Objection | undefined> {
  return write(store, async ({ db }) => {
    const [[cause], [target]] = [await causesNamed(db, [fingerprint]), await causesNamed(db, [into])];
    if (!cause || !target)
      return { status: 404, detail: `no cause has the fingerprint ${cause ? into : fingerprint}` };
    if (cause.fingerprint === target.fingerprint)
      return { status: 400, detail: "a cause cannot be merged into itself" };
    const [head = target] = await causesNamed(db, [headOf(target)]);
    if (cause.head === head.fingerprint) return undefined;
    if (cause.head || head.fingerprint === cause.fingerprint) {
      const [one, other] = cause.head ? [fingerprint, cause.head] : [into, fingerprint];
      return { status: 409, detail: `${one} is merged into ${other}: unmerge it first` };
    }
    if ((await mergedInto(db, [cause.fingerprint, head.fingerprint])).length >= MAX_MERGED) {
      const detail = `at most ${MAX_MERGED} causes can be merged into one: group more with a rule or a groupKey`;
      return { status: 409, detail };
    }
    const isResolved = cause.resolved_at !== null && head.resolved_at !== null;
    await change(db, [cause.fingerprint], { merged_into: target.fingerprint, head: head.fingerprint });
    await change(db, namesOf(await mergedInto(db, [cause.fingerprint])), { head: head.fingerprint });
    await change(db, [head.fingerprint], {
      last_seen: Math.max(head.last_seen, cause.last_seen),
      resolved_at: isResolved ? Math.max(Number(cause.resolved_at), Number(head.resolved_at)) : null,
    });
    return undefined;
  });
}

/** It takes back its reports, and the causes that were merged into it. Its status is the one that they shared. */
export function unmerge(store: Store, fingerprint: string): Promise<undefined> {
  return write(store, async ({ db }) => {
    const [cause] = await causesNamed(db, [fingerprint]);
    const [head] = cause?.head ? await causesNamed(db, [cause.head]) : [];
    if (!cause || !head) return undefined;
    const members = await mergedInto(db, [head.fingerprint]);
    const under = (parent: string): string[] =>
      namesOf(members.filter(({ merged_into }) => merged_into === parent)).flatMap((one) => [
        one,
        ...under(one),
      ]);
    await change(db, under(cause.fingerprint), { head: cause.fingerprint });
    await change(db, [cause.fingerprint], { merged_into: null, head: null, resolved_at: head.resolved_at });
    for (const one of [head, cause]) await restoreLastSeen(db, one.fingerprint);
    return undefined;
  });
}

async function restoreLastSeen(db: Queries, head: string): Promise<void> {
  const { last_seen } = await db
    .selectFrom("inbox_cause_totals")
    .select(db.fn.max<number | null>("last_seen").as("last_seen"))
    .where("fingerprint", "in", [head, ...namesOf(await mergedInto(db, [head]))])
    .executeTakeFirstOrThrow();
  // With no report left, its next one is news.
  await change(db, [head], last_seen === null ? { resolved_at: Date.now() } : { last_seen });
}

async function change(db: Queries, fingerprints: string[], values: Partial<CauseRow>): Promise<void> {
  if (fingerprints.length > 0)
    await db.updateTable("inbox_causes").set(values).where("fingerprint", "in", fingerprints).execute();
}

export function namesOf(causes: CauseRow[]): string[] {
  return causes.map(({ fingerprint }) => fingerprint);
}
