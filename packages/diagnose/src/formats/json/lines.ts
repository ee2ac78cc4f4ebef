import type { Log } from "../../lines/log.js";
import type { TextAt } from "../shared/margin.js";
import { parseLoosely } from "./parse.js";

const MAX_LINES = 3000;
const MAX_LENGTH = 2 ** 21;
const MEMBER = /^\s*(?:["'{}[\]]|(?:-?[\d.]+|true|false|null),?$|\.\.\.)/;
// So far at most, a terminal may have wrapped one line of JSON.
const WRAPPED_LINES = 60;
const NEXT_ENTRY = /^(?:$|\$ |\.\.\.ignoring|(?:TASK|PLAY|RUNNING HANDLER) |(?:ok|changed|fatal|failed): \[)/;

/** Whether a line may be one of those inside pretty-printed JSON. */
export function isMember(text: string): boolean {
  return MEMBER.test(text.slice(0, 400));
}

/** The JSON that starts at a column of a line, and the index after its last line. */
export function jsonFrom(
  log: Log,
  index: number,
  column: number,
  textAt: TextAt,
): { value: unknown; end: number } {
  const first = textAt(index).slice(column);
  const isPretty = /^[{[\s]*$/.test(first) || /,$/.test(first);
  const lines = [first];
  let length = first.length;
  const limit = Math.min(log.length, index + (isPretty ? MAX_LINES : WRAPPED_LINES));
  const isWhole = !isPretty && /[}\]]$/.test(first);
  for (let at = index + 1; !isWhole && at < limit && length < MAX_LENGTH; at++) {
    const text = textAt(at);
    if (isPretty ? endsPretty(textAt, at) : NEXT_ENTRY.test(text)) break;
    lines.push(text);
    length += text.length;
  }
  // A line break in a string is a terminal's, and not the program's. This keeps the offsets.
  const { value, end } = parseLoosely(lines.join(" "));
  return { value, end: index + lines.join("\n").slice(0, end).trimEnd().split("\n").length };
}

/** A line or two that are no members may be a string that was wrapped. */
function endsPretty(textAt: TextAt, index: number): boolean {
  const text = textAt(index);
  if (text !== "" && NEXT_ENTRY.test(text)) return true;
  return ![0, 1, 2, 3].some((offset) => isMember(textAt(index + offset)));
}
