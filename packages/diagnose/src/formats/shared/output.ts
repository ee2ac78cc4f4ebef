import { sanitize } from "@failform/error-envelope/text";
import type { Finding } from "../../finding/finding.js";
import { pathOf } from "../../levels.js";
import type { Log } from "../../lines/log.js";
import type { InnerText } from "../format.js";

const LAST_LINES = 3;
const MASKED_TAIL = 2 ** 15;
const SHORT = 240;

/** Why a command failed, from what it printed. With no sign of a failure in that, its last words. */
export function readOutput(output: string, inner: InnerText): Finding | undefined {
  const text = output.replace(/^\s*\n/, "").trimEnd();
  if (!/\w/.test(text)) return undefined;
  const found = inner.read(text);
  if (found.message !== text || !text.includes("\n")) return unsplitIfShort(found);
  // Masked first, as the end of a key is no longer found.
  const lines = sanitize(text.slice(-MASKED_TAIL))
    .split("\n")
    .filter((line) => /\w/.test(line));
  const last = lines.slice(-LAST_LINES).map((line) => line.trim().replace(/[^.,:;]$/, "$&;"));
  const words = last.join("\n").replace(/;$/, "");
  return unsplitIfShort({ message: words.length <= SHORT ? words : (lines.at(-1) ?? words), mayWrap: true });
}

/** A summary has only the top level and the root, so below a heading the first clauses of a chain would be lost. */
export function unsplitIfShort(finding: Finding): Finding {
  return finding.message.length <= SHORT ? { ...finding, mayWrap: false } : finding;
}

/** The same for output that is lines of the log, so that the answer keeps its place there. */
export function readOutputAt(
  log: Log,
  indices: number[],
  inner: InnerText,
  textAt = (index: number): string => log.at(index).text,
): Finding | undefined {
  const found = readOutput(indices.map(textAt).join("\n"), inner);
  if (!found) return undefined;
  const words = pathOf(found).at(-1)?.message.trim().split("\n").at(-1)?.slice(0, 40).trim() ?? "";
  return { ...found, index: indices.findLast((index) => textAt(index).includes(words)) };
}
