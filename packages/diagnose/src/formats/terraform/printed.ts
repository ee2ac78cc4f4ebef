import type { Log } from "../../lines/log.js";
import { anyOf } from "../../patterns.js";
import { endOfRun, range, type TextAt, withoutMargin } from "../shared/margin.js";
import { isTerraforms } from "./advice.js";
import type { Diagnostic } from "./diagnostic.js";

export interface Printed extends Diagnostic {
  start: number;
  end: number;
  /** Something but its label shows that Terraform printed it. */
  isSure: boolean;
}

// The last is the bar as Windows shows UTF-8.
const BAR = /^\s*(?:│|\||â”‚) ?/;
const HEADING = /^(.{0,120}?)((?:│|\||â”‚) *)?(Error|Warning): (?=\S)/;
const ADDRESS = /^\s*with ((?:[\w-]+\.|provider\[).*),$/;
const SOURCE = /^\s*on (\S.{0,300}? line \d+)(?:, in .*)?:$/;
const SNIPPET = /^\s*(?:\d+:(?: |$)|├─|\|-{4}|\(source code not available\))/;
const VALUE = /^\s*[│|] (?=\S)/;
const AFTER_PLAIN = anyOf({
  next: /^\s*(?:(?:Error|Warning): \S|[╷╵])/,
  terraform: /^(?:Releasing state lock|Operation failed|Terraform exited|exit status \d)/,
  others: /^(?:\S*[$#>] |\+ |make(?:\[\d+\])?: |ERRO|\[?ERROR|##\[|::\w+|time=|Cleaning up|\[Pipeline\])/,
});
const MAX_LINES = 400;
const PLACE_REACH = 12;
const PLAIN_LINES = 60;
const PLAIN_PARAGRAPHS = 4;

/** The diagnostic whose heading is at `index`: in a box, without one, or with its box pasted as one line. */
export function printedAt(log: Log, index: number): Printed | undefined {
  const { text } = log.at(index);
  const [label, margin = "", bar, level] = HEADING.exec(text) ?? [];
  // Neither an exception's type, nor a field of some JSON.
  if (!label || /\w$|\{"/.test(margin)) return undefined;
  const textAt = withoutMargin(log, margin);
  const rest = text.slice(label.length);
  const isBoxed = BAR.test(textAt(index + 1)) || (bar !== undefined && textAt(index + 2).includes("│"));
  const isOneLine = !isBoxed && rest.includes(" │ │ ");
  // A table has a bar at both ends.
  if (!isOneLine && /[│|]$/.test(rest)) return undefined;
  // Other programs' errors are refused here, without reading on.
  const hasPlace = (): boolean => range(index + 1, index + PLACE_REACH).some((at) => isPlace(textAt(at)));
  if (!bar && !isBoxed && !isOneLine && textAt(index + 1) !== "" && !hasPlace()) return undefined;

  const end = isBoxed ? endOfBox(log, index, textAt) : isOneLine ? index + 1 : endOfPlain(log, index, textAt);
  const below = range(index + 1, end).map((at) => (isBoxed ? textAt(at).replace(BAR, "") : textAt(at)));
  const parts = partsOf(isOneLine ? rest.replace(/ ?╵.*/, "").split(/ ?│/, PLAIN_LINES) : [rest, ...below]);
  const hasBox = isOneLine || bar?.startsWith("│") || textAt(index + 1).startsWith("│");
  return {
    ...parts,
    index,
    isError: level === "Error",
    start: textAt(index - 1).trim() === "╷" ? index - 1 : index,
    end: textAt(end).trim() === "╵" ? end + 1 : end,
    isSure: Boolean(hasBox || parts.source || parts.address || isTerraforms(parts.summary.slice(0, 200))),
  };
}

/** A line with no bar is one that a terminal wrapped, if the box goes on below it. */
function endOfBox(log: Log, index: number, textAt: TextAt): number {
  return endOfRun(log, index + 1, MAX_LINES, (at) => {
    if (/^\s*[╷╵]/.test(textAt(at))) return false;
    if (BAR.test(textAt(at))) return !startsNext(textAt, at);
    return [1, 2].some((offset) => BAR.test(textAt(at + offset)));
  });
}

/** Where a paste has lost the ends of its boxes. A detail may itself say `Error:`, but has no place below it. */
function startsNext(textAt: TextAt, at: number): boolean {
  const inside = (offset: number): string => textAt(at + offset).replace(BAR, "");
  return /^(?:Error|Warning): /.test(inside(0)) && isPlace(inside(2));
}

function endOfPlain(log: Log, index: number, textAt: TextAt): number {
  let paragraphs = 0;
  const end = endOfRun(log, index + 1, PLAIN_LINES, (at) => {
    const text = textAt(at);
    if (text !== "" && textAt(at - 1) === "" && ++paragraphs > PLAIN_PARAGRAPHS) return false;
    // The AWS provider ends its advice with the error that it got.
    if (/^(?:AWS )?Error: /.test(text) && textAt(at - 2).startsWith("for more information")) return true;
    return !AFTER_PLAIN.test(text) && !(at > index + 2 && text === "" && textAt(at - 1) === "");
  });
  return (range(index, end).findLast((at) => textAt(at) !== "") ?? index) + 1;
}

function partsOf(lines: string[]): Pick<Diagnostic, "summary" | "detail" | "address" | "source" | "values"> {
  const place = lines.findIndex(isPlace);
  const blank = lines.findIndex((line) => line.trim() === "");
  const summaryEnd = Math.max(1, place >= 0 ? place : blank >= 0 ? blank : lines.length);
  const summary = lines.slice(0, summaryEnd).join(" ").replace(/\s+/g, " ").trim();
  const parts: ReturnType<typeof partsOf> = { summary, detail: [], values: [] };
  for (const line of lines.slice(summaryEnd)) {
    const [address, source] = [ADDRESS.exec(line)?.[1], SOURCE.exec(line)?.[1]];
    parts.address ??= address;
    parts.source ??= source;
    const isAboveDetail = parts.detail.length === 0;
    if (address || source || (isAboveDetail && (line.trim() === "" || SNIPPET.test(line)))) continue;
    if (isAboveDetail && VALUE.test(line)) parts.values.push(line.replace(VALUE, ""));
    else parts.detail.push(line.trimEnd());
  }
  return parts;
}

function isPlace(line: string): boolean {
  return ADDRESS.test(line) || SOURCE.test(line);
}
