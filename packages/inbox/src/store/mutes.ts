import { groupBy } from "@failform/runtime/group-by";
import { chunks, type MuteRow, type Queries } from "./tables.js";

export const FOR_GOOD = Number.MAX_SAFE_INTEGER;

/** By head. Those that have run out are among them until `endMutes` has dealt with them. */
export async function readMutes(db: Queries, heads: string[]): Promise<Map<string, MuteRow[]>> {
  const rows: MuteRow[] = [];
  for (const chunk of chunks([...new Set(heads)], 1000))
    rows.push(
      ...(await db.selectFrom("inbox_mutes").selectAll().where("fingerprint", "in", chunk).execute()),
    );
  return groupBy(rows, ({ fingerprint }) => fingerprint);
}

/** 0 if none of them is for that environment. */
export function mutedUntil(mutes: MuteRow[] | undefined, environment: string): number {
  const covering = mutes?.filter((mute) => mute.everywhere || mute.environment === environment) ?? [];
  return Math.max(0, ...covering.map(({ until }) => until));
}
