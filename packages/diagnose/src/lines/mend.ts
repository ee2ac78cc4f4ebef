import { joinCutLines } from "./cut-lines.js";
import type { Passage } from "./log.js";
import { withoutPowerShell } from "./powershell.js";
import { COLLECTOR, LEVEL } from "./prefix.js";
import type { Row } from "./row.js";

// Nobody pastes more, and a log that was saved has none of this damage.
const MAX_BYTES = 2 ** 17;
const MAX_QUOTES = 3;
const QUOTE = /^\ufeff? {0,3}> ?/;
const TAG = /^\[(?!Pipeline\])[a-z][\w .:/-]{0,60}\](?: |$)/i;

/** Undoes what copying did to a short text: a quotation's marks, a stage's tags, and the breaks that a console put in its lines. */
export function mend(passages: Passage[]): Passage[] {
  const [passage] = passages;
  if (!passage || passages.length > 1 || passage.bytes.length > MAX_BYTES) return passages;
  const { bytes, firstLine } = passage;
  const rows = bytes
    .toString()
    .split(/\r?\n/)
    .map((text, index) => ({ text, number: firstLine + index }));
  const mended = joinCutLines(withoutPowerShell(untagged(unquoted(rows))));
  if (mended.length === rows.length && mended.every((row, index) => row === rows[index])) return passages;
  const text = mended.map((row) => row.text).join("\n");
  return [{ bytes: Buffer.from(text), firstLine, numbers: mended.map(({ number }) => number) }];
}

/** On some lines only, `>` is npm's, Gradle's or pytest's own. */
function unquoted(rows: Row[], depth = 0): Row[] {
  const filled = rows.filter(({ text }) => text.trim() !== "");
  if (depth === MAX_QUOTES || filled.length === 0 || !filled.every(({ text }) => QUOTE.test(text)))
    return rows;
  const inner = rows.map((row) => ({ ...row, text: row.text.replace(QUOTE, "") }));
  return inner.some(({ text }) => text.trim() !== "") ? unquoted(inner, depth + 1) : rows;
}

/** Jenkins puts `[stage]` before every line. A program's own tags, such as kubeadm's, have no indented text after them. */
function untagged(rows: Row[]): Row[] {
  const parts = rows.map((row) => {
    const start = COLLECTOR.exec(row.text)?.[0].length ?? 0;
    const text = row.text.slice(start);
    const tag = LEVEL.test(text) ? undefined : TAG.exec(text)?.[0];
    return { row, start, tag, rest: text.slice(tag?.length), isStep: text.startsWith("[Pipeline]") };
  });
  const isTagged = parts.every(({ tag, rest, isStep }) => tag || isStep || rest.trim() === "");
  if (!isTagged || !parts.some(({ tag, rest, isStep }) => isStep || (tag && /^[\s│]/.test(rest))))
    return rows;
  return parts.map(({ row, start, rest }) => ({ ...row, text: row.text.slice(0, start) + rest }));
}
