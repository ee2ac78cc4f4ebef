import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream";
import { InputError } from "@failform/cli-kit";
import { readText } from "@failform/cli-kit/files";
import { groupBy } from "@failform/runtime/group-by";
import split from "split2";
import { type Entry, type Journal, type Match, parseEntry } from "./journal.js";

// The limit of the shared reader. A whole journal is often larger, and is then streamed as UTF-8.
const LARGE = 16 * 2 ** 20;

/** A saved `journalctl -o json`. Without `bootId`, its last boot counts as the current one. */
export async function readSavedJournal(file: string, bootId: string | null): Promise<Journal> {
  const isLarge = await stat(file).then(
    ({ size }) => size > LARGE,
    () => false,
  );
  const lines = isLarge ? streamLines(file) : (await readText(file)).split("\n");
  const entries: Entry[] = [];
  let line = 0;
  for await (const text of lines) {
    line++;
    // journalctl adds notes such as `-- No entries --`.
    if (/^\s*(?:-- .* --\s*)?$/.test(text)) continue;
    const entry = parseEntry(text);
    if (!entry) {
      const hint = "save the journal with `journalctl -o json`, which writes one entry a line";
      throw new InputError(`${file}:${line}: not a journal entry`, { hint, details: { file, line } });
    }
    entries.push(entry);
  }

  const boots = groupBy(entries, ({ _BOOT_ID }) => _BOOT_ID);
  const ids = [...boots.keys()];
  // `journalctl --reverse` writes the newest first.
  if ([...boots.values()].some(runsBackwards)) for (const list of [ids, ...boots.values()]) list.reverse();
  const current = bootId ?? ids.at(-1);
  const previous = ids.includes(current) ? ids[ids.indexOf(current) - 1] : ids.at(-1);
  return {
    select: async (boot, matches, last = Infinity) =>
      (boots.get(boot === "current" ? current : previous) ?? [])
        .filter((entry) => matches.some((match) => fits(entry, match)))
        .slice(-last),
  };
}

/** Not readline: from Node.js 24 it also ends a line at Unicode's separators, which a message may hold. */
function streamLines(file: string): AsyncIterable<string> {
  // An error reaches the loop that reads the lines.
  return pipeline(createReadStream(file), split(), () => {});
}

function runsBackwards(entries: Entry[]): boolean {
  return Number(entries[0]?.__MONOTONIC_TIMESTAMP) > Number(entries.at(-1)?.__MONOTONIC_TIMESTAMP);
}

function fits(entry: Entry, match: Match): boolean {
  return Object.entries(match).every(([field, values]) => values.includes(entry[field] ?? ""));
}
