import { field, parseJson } from "@failform/runtime/json";

/** A journal entry's fields, such as `MESSAGE` and `_PID`. */
export type Entry = Partial<Record<string, string>>;

/** An entry matches when each of these fields has one of its values. */
export type Match = Record<string, string[]>;

export interface Journal {
  /** The entries of one boot that fit any of the matches, oldest first. Empty if it cannot be read. */
  select(boot: "current" | "previous", matches: Match[], last?: number): Promise<Entry[]>;
}

/** Message ids from systemd's catalog. */
export const SYSTEMD = {
  starting: "7d4958e842da4a758f6c1cdc7b36dcc5",
  started: "39f53479d3a045ac8e11786248231fbf",
  stopping: "de5b426a63be47a7b6ac3eaac82e2f6f",
  succeeded: "7ad2d189f7e94e70a38c781354912448",
  failed: "d9b373ed55a64feb8242e02dbe79a49c",
};

export const FIELDS = [
  "_BOOT_ID",
  "_UID",
  "_PID",
  "_SYSTEMD_UNIT",
  "UNIT",
  "UNIT_RESULT",
  "MESSAGE_ID",
  "MESSAGE",
];

/** What systemd says about these units. Anyone can log a `UNIT`, but not a `_PID`. */
export function about(units: string[]): Match {
  return { _PID: ["1"], UNIT: units };
}

/** One line of `journalctl -o json`, or undefined if it is not that. */
export function parseEntry(line: string): Entry | undefined {
  const record = parseJson(line);
  const entry = Object.fromEntries(
    [...FIELDS, "__MONOTONIC_TIMESTAMP"].map((name) => [name, textOf(field(record, name))]),
  );
  return entry._BOOT_ID ? entry : undefined;
}

// A value with escape codes comes as a list of bytes, and a repeated field as a list of values.
function textOf(value: unknown): string | undefined {
  if (!Array.isArray(value)) return typeof value === "string" ? value : undefined;
  return typeof value[0] === "number" ? Buffer.from(value).toString() : textOf(value[0]);
}
