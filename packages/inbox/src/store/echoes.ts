import type { Arrival } from "./arrival.js";
import type { Store } from "./tables.js";

// It sorts after every hex digit.
const PAST_HEX = "g";

/** Leaves out each whose `echoOf` starts the id of a report that is stored, or of one before it. */
export async function withoutEchoes({ db }: Store, arrivals: Arrival[]): Promise<Arrival[]> {
  const told = await db
    .selectFrom("inbox_reports")
    .select(["source", "id"])
    .where(({ or, between }) =>
      or(arrivals.map(({ echoOf = "" }) => between("id", echoOf, echoOf + PAST_HEX))),
    )
    .execute();
  return arrivals.filter(({ row, echoOf = "" }) => {
    const isTold = told.some(({ source, id }) => source === row.source && id.startsWith(echoOf));
    if (!isTold) told.push(row);
    return !isTold;
  });
}
