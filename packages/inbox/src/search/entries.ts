// What reports add to the index.
import { groupBy } from "@failform/runtime/group-by";
import type { CommonWords, Entry } from "../store/search-tables.js";
import { FACET, type Facet } from "../store/tables.js";
import { wordsIn } from "./words.js";

export interface ReportText extends Facet {
  seq: number;
  time: number;
  words: string;
}

/** A report, with the words that are not common to its facet. */
type Remainder = Pick<ReportText, "fingerprint" | "seq" | "time"> & { words: string[] };

// A longer entry has most trigrams of hex digits, and so would be read in the search for any id.
const ENTRY_CHARACTERS = 2500;

/** `reports` are in order of arrival within each facet. Those that `stored` covers already are left out. */
export function entriesFor(
  reports: ReportText[],
  stored: CommonWords[],
): { common: CommonWords[]; entries: Entry[] } {
  const known = new Map(stored.map((row) => [facetKey(row), row]));
  const common: CommonWords[] = [];
  const entries: Entry[] = [];
  const remainders: Remainder[] = [];
  for (const [key, group] of groupBy(reports, facetKey)) {
    const before = known.get(key);
    const fresh = group
      .filter(({ seq }) => seq > (before?.last_seq ?? 0))
      .map((report) => ({ ...report, words: new Set(wordsIn(report.words)) }));
    const [first] = fresh;
    if (!first) continue;
    const candidates = before ? wordsIn(before.words) : [...first.words];
    const kept = new Set(candidates.filter((word) => fresh.every(({ words }) => words.has(word))));
    const after = { ...first, shrunk_seq: before?.shrunk_seq ?? 0, ...entryOf(first, fresh, kept, before) };
    if (before && kept.size < candidates.length) {
      // The earlier reports still have them.
      entries.push({ ...before, words: candidates.filter((word) => !kept.has(word)).join("\n") });
      after.shrunk_seq = after.last_seq;
    }
    common.push(after);
    for (const report of fresh) {
      const words = [...report.words].filter((word) => !kept.has(word));
      if (words.length > 0) remainders.push({ ...report, words });
    }
  }
  for (const group of groupBy(remainders, ({ fingerprint }) => fingerprint).values())
    entries.push(...packed(group));
  return { common, entries };
}

export function facetKey(facet: Facet): string {
  return FACET.map((column) => facet[column]).join("\0");
}

/** One cause's words in entries. By time, so that a report that came late widens only one. */
function* packed(reports: Remainder[]): Generator<Entry> {
  const byTime = reports.toSorted((a, b) => a.time - b.time);
  let words = new Set<string>();
  let characters = 0;
  let start = 0;
  for (const [index, report] of byTime.entries()) {
    for (const word of report.words) {
      if (!words.has(word)) characters += word.length + 1;
      words.add(word);
    }
    if (characters < ENTRY_CHARACTERS && index < byTime.length - 1) continue;
    yield entryOf(report, byTime.slice(start, index + 1), words);
    words = new Set();
    characters = 0;
    start = index + 1;
  }
}

function entryOf(
  { fingerprint }: { fingerprint: string },
  reports: Pick<ReportText, "seq" | "time">[],
  words: Set<string>,
  earlier?: Entry,
): Entry {
  const times = reports.map(({ time }) => time);
  return {
    fingerprint,
    since: Math.min(...times, earlier?.since ?? Infinity),
    until: Math.max(Math.max(...times) + 1, earlier?.until ?? -Infinity),
    last_seq: Math.max(...reports.map(({ seq }) => seq)),
    words: [...words].join("\n"),
  };
}
