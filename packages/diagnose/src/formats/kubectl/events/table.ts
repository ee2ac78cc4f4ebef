import type { Log } from "../../../lines/log.js";
import { indentOf, isElision, isPrompt, textAt } from "../lines.js";
import { isHeader, type Row, rowIn } from "./row.js";

export interface Table {
  rows: (Row & { index: number })[];
  end: number;
}

const MAX_LINES = 3000;
/** How many lines a message may take. */
const MAX_MESSAGE_LINES = 30;
/** The lines that a row may be wrapped over, or that someone put between two. */
const MAX_GAP = 4;
const NARROWEST_TERMINAL = 72;
const USUAL_TERMINAL = 80;
// Whatever follows one of these is not a part of it: it is often the container's log.
const COMPLETE = /^(?:Back-off (?:restarting|pulling)|Error: \w+$)|timed out waiting for the condition$/;
const OUTPUT =
  /^(?:Mounting (?:command|arguments)|Output|mount(?:\.\w+)?|stdout|stderr|URL|Warning FailedMount)\b/;
const OWN_LINE = /^(?:[A-Z][\w ]{0,30}:|(?:error|fatal|panic)\b|Traceback|Exception|[[{])/;

/** Where the table starts that has a row at `index`. */
export function tableStart(log: Log, index: number): number {
  let start = index;
  for (let at = index - 1; at >= Math.max(0, index - MAX_LINES, start - MAX_MESSAGE_LINES); at--) {
    const text = textAt(log, at);
    if (isPrompt(text)) break;
    const row = rowIn(text);
    if (!row && !isHeader(text)) continue;
    if (start - at - 1 > gapAllowedAfter(row)) break;
    start = at;
    if (!row && /\w/.test(text)) break;
  }
  return start;
}

/** The rows from `start` on. */
export function tableAt(log: Log, start: number, limit: number): Table {
  const rows: Table["rows"] = [];
  let end = start;
  for (let at = start; at < Math.min(limit, start + 2 * MAX_LINES); at++) {
    const text = textAt(log, at);
    const last = rows.at(-1);
    if (at - end > gapAllowedAfter(last) || isPrompt(text) || /^\s*(?:Name|Events):/.test(text)) break;
    const row = rowIn(text);
    if (!row && !isHeader(text)) continue;
    if (!row && last) break;
    if (last) last.message = continued(log, last, at);
    if (row) rows.push({ ...row, index: at });
    end = at + 1;
  }
  const last = rows.at(-1);
  if (last) {
    end = Math.min(limit, endOfLast(log, last));
    last.message = continued(log, last, end);
  }
  return { rows, end };
}

function gapAllowedAfter(row: Row | undefined): number {
  return row && isOpen(row) ? MAX_MESSAGE_LINES : MAX_GAP;
}

function isOpen({ type, message }: Row): boolean {
  return type === "Warning" && !COMPLETE.test(message.slice(0, 2000));
}

/** No row follows to show where the last one ends. */
function endOfLast(log: Log, row: Table["rows"][number]): number {
  const own = textAt(log, row.index);
  let end = row.index + 1;
  let isOutput = false;
  for (; isOpen(row) && end < Math.min(log.length, row.index + MAX_MESSAGE_LINES); end++) {
    const { shown, severity } = log.at(end);
    const [before, text] = [textAt(log, end - 1), textAt(log, end)];
    const hasOwnPrefix = shown.length - text.length > log.at(row.index).shown.length - own.length;
    // Vault's client leaves a line empty before the request, and another before its errors.
    if (!text.trim() && /^\s*(?:URL: |\* )/.test(textAt(log, end + 1))) continue;
    if (!text.trim() || isPrompt(text) || isElision(text) || hasOwnPrefix) break;
    isOutput ||= OUTPUT.test(text.trim()) || before.endsWith(":");
    const isWrapped =
      before.length >= NARROWEST_TERMINAL && !severity && !OWN_LINE.test(text) && !/^[A-Z][a-z]+ /.test(text);
    if (!isOutput && !isWrapped && indentOf(text) <= indentOf(own)) break;
  }
  return end;
}

/** The row's message, with its lines up to `end`. */
function continued(log: Log, row: Table["rows"][number], end: number): string {
  let { message } = row;
  const width = textAt(log, row.index).length;
  const isCutAtWidth = (at: number): boolean =>
    width >= NARROWEST_TERMINAL && textAt(log, at).length === width;
  // A terminal breaks a line in the middle of a word, and always at the same column.
  const isHardWrapped = width === USUAL_TERMINAL || isCutAtWidth(row.index + 1) || isCutAtWidth(end);
  for (let at = row.index + 1; at < end && isOpen(row); at++) {
    const text = textAt(log, at);
    if (isElision(text)) break;
    if (isHardWrapped && isCutAtWidth(at - 1)) message += text;
    else if (text.trim()) message += `${OUTPUT.test(text.trim()) ? "\n" : " "}${text.trim()}`;
  }
  return message.trim();
}
