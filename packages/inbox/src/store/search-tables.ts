// The text index. Of each report up to `indexed`, every word is either common to its facet, or in an entry of its
// cause whose time covers it. A word is what lies between spaces, and a list of them has one on each line.

/** The times from `since` up to, and without, `until`. */
export interface Period {
  since: number;
  until: number;
}

/** Words that some of a cause's reports in a period have. */
export interface Entry extends Period {
  fingerprint: string;
  /** The last of those reports to arrive. The entry expires with it. */
  last_seq: number;
  words: string;
}

/** The words that all of a facet's indexed reports have. */
export interface CommonWords extends Entry {
  source: string;
  environment: string;
  phase: string;
  fault: string;
  /** The `last_seq` of when it last lost a word, or 0. */
  shrunk_seq: number;
}

export interface Progress {
  /** The reports up to this `seq` are in the index. */
  indexed: number;
  /** Those up to this one are from a release that did not search their source, environment and hints. */
  outdated: number;
  /** How often the index was begun anew. */
  restarts: number;
}

export interface SearchTables {
  inbox_search_entries: Entry;
  inbox_search_common: CommonWords;
  /** Always one row. */
  inbox_search_progress: Progress;
}
