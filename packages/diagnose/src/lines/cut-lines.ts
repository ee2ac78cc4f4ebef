// A terminal cuts a line at its last column, even inside a word, and some copy that as a line break.
import { anyOf } from "../patterns.js";
import { cues } from "./cues.js";
import { COLLECTOR, KLOG, LEVEL } from "./prefix.js";
import { joinRows, type Row } from "./row.js";

const WIDTH = { least: 60, most: 400 };
// How much of each side of a break is looked at, and how much shorter a line may be that was wrapped at a word.
const SIDE = 80;
const RAGGED = 15;
const SAME_START = 6;
// What terminals open with. At another width, one full line says nothing.
const USUAL_WIDTHS = [80, 120];

const DRAWN = /[^\w\s]{8}|[│|]$|\S {3,}\S.* {3}\S|\x1b|\r/;
const NEW_ENTRY =
  /^(?:\s*$|\s\s|\t|[│╷╵]|[$#>*-] |\+|(?:[Ee]rror|[Ww]arning|[Ff]atal|panic)\b|Traceback|exit status|make\b)/;
// These are tried on the two sides of a break, with the break between them.
const INSIDE_A_WORD = anyOf({
  port: /(?:\d\.\d{1,3}|localhost|\]|\.[a-z]{2,}):\d{0,4}\n\d{1,5}(?:: [a-z]|[/")]| failed)/,
  address: /(?:tcp|udp|to) \d{1,3}(?:\.\d{0,3}){0,3}\n[\d.]{0,14}:\d{2,5}\b(?!:\d)/,
  arn: /\barn:\S*\n(?:[\w-]*[:/])+[\w*]/,
  camelCase: /[a-z][A-Z]\n[a-z]{2,}\b(?!:| {2})/,
  host: /(?:lookup|dial tcp) [\w.:-]+\n[\w.:-]+(?:: (?:no such|connect|i\/o)| on \d)/,
  punctuation: /\w\n[:,.] \w/,
  action: /perform: [\w:-]+\n[\w:-]+ (?:on resource|because|with an)/,
  ending: /[a-z]\n(?:[a-z]?(?:ed|ion|ions|ect|ent|ing)|ation|ction|ssion|[ai]ble|ity|ource|ized)[ .,:]/,
  quoted: /[ =]"[^\s"]+\n[^\s"=]+"(?!\w)/,
});
const SMALL_WORD = "(?:the|an|to|of|in|on|at|by|for|with|from|and|or|is|are|was|be|not|that|this|it)";
const BETWEEN_WORDS = new RegExp(
  String.raw`(?: ${SMALL_WORD}|[,.!?])\n(?! )|\n(?:${SMALL_WORD} |[A-Z][a-z]+[:.]? )`,
);

/** Joins the lines that were cut, if the text shows that it was. No line is then wider than the terminal. */
export function joinCutLines(rows: Row[]): Row[] {
  const texts = rows.map(({ text }) => text);
  const width = texts.reduce((widest, { length }) => Math.max(widest, length), 0);
  if (width < WIDTH.least || width > WIDTH.most) return rows;
  const breaksAt = (at: number, length: number): boolean =>
    texts[at]?.length === length && mayGoOn(texts[at] ?? "", texts[at + 1] ?? "");
  const full = new Set(texts.flatMap((_, at) => (breaksAt(at, width) ? at : [])));
  const seams = [...full].map((at) => [texts[at]?.slice(-SIDE) ?? "", texts[at + 1]?.slice(0, SIDE) ?? ""]);
  const isCut =
    seams.some(([before = "", after = ""]) => splitsWord(before, after)) ||
    ([...full].some((at) => full.has(at + 1) || looksCutAlone(texts, at)) &&
      seams.filter((seam) => BETWEEN_WORDS.test(seam.join("\n"))).length * 3 < seams.length &&
      !isRagged(texts, width));
  if (!isCut) return rows;
  return joinRows(rows, (at) => {
    if (full.has(at)) return "";
    // The last column held a space, which was not copied.
    return breaksAt(at, width - 1) && (full.has(at - 1) || full.has(at + 1)) ? " " : undefined;
  });
}

/** One full line may be chance, so it must not end in a word of failure, and the next must end the entry. */
function looksCutAlone(texts: string[], at: number): boolean {
  const [line = "", , below = ""] = texts.slice(at, at + 3);
  return (
    USUAL_WIDTHS.includes(line.length) && cues().heaviest(line).end < line.length && NEW_ENTRY.test(below)
  );
}

/** Rows of a table, and entries of a log, may also be of one width. */
function mayGoOn(line: string, next: string): boolean {
  const startOf = (text: string): string => text.slice(0, SAME_START).replace(/\d/g, "0");
  if (DRAWN.test(line) || startOf(line) === startOf(next) || !`${line}${next}`.includes(" ")) return false;
  return ![NEW_ENTRY, COLLECTOR, KLOG, LEVEL].some((start) => start.test(next));
}

function splitsWord(before: string, after: string): boolean {
  if (INSIDE_A_WORD.test(`${before}\n${after}`)) return true;
  if (!/[a-z]$/i.test(before) || !/^[a-z]/.test(after)) return false;
  // A word of failure that neither side holds alone.
  const [rest = ""] = after.split(" ", 1);
  const head = before.slice(-SIDE / 2);
  const { weight, end } = cues().heaviest(head + rest);
  return end > head.length && weight > cues().heaviest(rest).weight;
}

/** Whether it is a paragraph that was wrapped between words, some of whose lines happen to be full. */
function isRagged(texts: string[], width: number): boolean {
  return texts.some(
    ({ length }, at) => length < width - 1 && length > width - RAGGED && /^[a-z]+ /.test(texts[at + 1] ?? ""),
  );
}
