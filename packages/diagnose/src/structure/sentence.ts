import type { Log } from "../lines/log.js";

const MAX_LINES = 6;
// A colon, a YAML block, or a heading of GHC, Elm or ERT.
const UNFINISHED = /(?::|: \|-?|error: \[[\w, -]+\]|-{5} \S+|\(ert-test-failed|\.\.\. ?(?:ERROR|WARNING))$/;
const COMPARED = /^(?:# +)?(?:expected|(?:but )?got|actual|received|left|right|want)\b ?.{0,8}:/i;
// ESLint and its like name the file once, above its findings.
const POSITION = /^\d+:\d\S* +\S/;
const FILE = /^\S+\.\w+$/;
const FIELD = /^[A-Z]\w+: +\S/;
// The second line of PostgreSQL, and of the first AWS SDK for Go.
const DETAIL = /^DETAIL: |^status code: \d+, request id: /;
const MID_SENTENCE =
  /(?:\b(?:the|an?|to|of|in|on|at|by|for|with|from|and|or|is|are|be|not|that|because)|\w,)$/;
const WIDTH = { least: 60, most: 130 };

/** The line, with what it needs to be understood: the rest of its sentence, the values compared, its file. */
export function sentenceAt(log: Log, index: number): string {
  const parts = [log.at(index).body];
  for (let at = index; parts.length < MAX_LINES; ) {
    const next = log.find(at + 1, at + 2, ({ body }) => body !== "");
    if (next === undefined) break;
    const { body } = log.at(next);
    const isWrapped =
      next === at + 1 && ((at > index && wraps(log.at(at).text, log.at(next).text)) || goesOn(log, at));
    const isField =
      at > index && next === at + 1 && FIELD.test(body) && log.indentOf(next) > log.indentOf(index);
    const isDetail = isField || COMPARED.test(body) || DETAIL.test(body);
    if (!isWrapped && !isDetail && !UNFINISHED.test(log.at(at).body.slice(-100))) break;
    parts.push(body);
    at = next;
  }
  const isFinding = POSITION.test(log.at(index).body);
  const file = isFinding ? log.find(index, index - 200, ({ body }) => !POSITION.test(body)) : undefined;
  if (file !== undefined && FILE.test(log.at(file).body.slice(-300))) parts.unshift(log.at(file).body);
  return parts.join(" ");
}

/** Where the sentence starts that a terminal or an editor broke over several lines. */
export function startOfSentence(log: Log, index: number): number {
  let start = index;
  while (start > 0 && index - start < MAX_LINES - 1 && goesOn(log, start - 1)) start--;
  return start;
}

/** Whether a line breaks off in the middle, and the next one, which is no entry of its own, takes it up. */
function goesOn(log: Log, index: number): boolean {
  const [{ shown }, next] = [log.at(index), log.at(index + 1)];
  if (shown.length < WIDTH.least || shown.length > WIDTH.most || /^[$+>] /.test(shown)) return false;
  if (next.shown !== next.body || !/^[a-z"'(]/.test(next.body)) return false;
  if (
    MID_SENTENCE.test(shown) ||
    (shown.split("(").length > shown.split(")").length && next.body.includes(")"))
  )
    return true;
  return isFilled(log, index) && (isFilled(log, index - 1) || isFilled(log, index + 1));
}

/** Whether the next word would not have fitted, in a paragraph of one width that has no line with a label. */
function isFilled(log: Log, index: number): boolean {
  const [{ shown }, next] = [log.at(index), log.at(index + 1)];
  const [word = ""] = next.shown.split(" ", 1);
  const width = shown.length + 1 + word.length;
  const isProse = /[\w"]$/.test(shown) && shown.split(" ").length >= 7 && /^[a-z"']/.test(word);
  return isProse && shown.length <= 80 && width > 78 && !shown.startsWith(word) && !/^\S+:\d/.test(word);
}

/** Whether an indented paragraph, filled to a terminal's width, goes on from one line to the next. */
function wraps(line: string, next: string): boolean {
  const indent = /^ +/.exec(line)?.[0];
  const isFull = line.length >= 60 && line.length <= 80 && /[\w,]$/.test(line);
  return isFull && indent !== undefined && indent === /^ +/.exec(next)?.[0];
}
