import type { Lead } from "../search/look-up.js";
import { chunks } from "../store/tables.js";
import type { Selection } from "./filter.js";

// Each costs two queries. Past this, neighbours are read together with what lies between.
const MAX_WINDOWS = 200;
// With more causes, reading by time alone is as fast.
const MAX_CAUSES = 100;

/** The filter, narrowed to the leads' times and causes. The latest come first, and none overlaps another. */
export function windowsOf(filter: Selection, leads: Lead[]): Selection[] {
  const { since: from = -Infinity, until: to = Infinity, fingerprint } = filter;
  const causes = fingerprint && new Set(fingerprint);
  const wanted = leads.filter(
    (lead) => lead.until > from && lead.since < to && (causes?.has(lead.fingerprint) ?? true),
  );
  const overlapping: Lead[][] = [];
  let earliest = Infinity;
  for (const lead of wanted.sort((a, b) => b.until - a.until)) {
    if (lead.until <= earliest) overlapping.push([]);
    overlapping.at(-1)?.push(lead);
    earliest = Math.min(earliest, lead.since);
  }
  return chunks(overlapping, Math.ceil(overlapping.length / MAX_WINDOWS) || 1).map((neighbours) => {
    const all = neighbours.flat();
    const own = [...new Set(all.map((lead) => lead.fingerprint))];
    const since = all.reduce((first, lead) => Math.min(first, lead.since), Infinity);
    const until = all.reduce((last, lead) => Math.max(last, lead.until), -Infinity);
    return {
      ...filter,
      since: Math.max(since, from),
      until: Math.min(until, to),
      fingerprint: own.length > MAX_CAUSES ? fingerprint : own,
    };
  });
}
