import type { Place } from "./episodes.js";
import { addHits, hitsOf, markRecovered } from "./hits.js";
import { addRecoveringSources, recoveringAmong } from "./recovering-sources.js";
import type { EventRow, ReportRow, Store } from "./tables.js";

/**
 * Brings hits up to date with the reports and events that were just inserted and counted. Resolves to the episodes
 * that may now be over.
 */
export async function recordHits(tx: Store, reports: ReportRow[], events: EventRow[]): Promise<Place[]> {
  const recoveries = events.filter(({ kind }) => kind === "recovery");
  const sources = [...reports, ...recoveries].map(({ source }) => source);
  const known = await recoveringAmong(tx.db, sources);
  const newcomers = new Set(recoveries.map(({ source }) => source).filter((source) => !known.has(source)));
  await addRecoveringSources(tx, [...newcomers]);
  const hits = reports.filter(({ source }) => known.has(source)).flatMap(hitsOf);
  await addHits(tx, hits);
  // A failure may come after its recovery.
  const subjects = [...hits, ...recoveries].map(({ subject }) => subject);
  return markRecovered(tx.db, subjects);
}
