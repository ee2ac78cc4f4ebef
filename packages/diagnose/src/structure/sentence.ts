import type { Log } from "../lines/log.js";

const MAX_LINES = 4;
// A colon, a YAML block, or a heading of GHC, Elm or ERT.
const UNFINISHED = /(?::|: \|-?|error: \[[\w, -]+\]|-{5} \S+|\(ert-test-failed|\.\.\. ?(?:ERROR|WARNING))$/;
const COMPARED = /^(?:# +)?(?:expected|(?:but )?got|actual|received|left|right|want)\b ?.{0,8}:/i;
// ESLint and its like name the file once, above its findings.
const POSITION = /^\d+:\d\S* +\S/;
const FILE = /^\S+\.\w+$/;

/** The line, with what it needs to be understood: the rest of its sentence, the values compared, its file. */
export function sentenceAt(log: Log, index: number): string {
  const parts = [log.at(index).body];
  for (let at = index; parts.length < MAX_LINES; ) {
    const next = log.find(at + 1, at + 2, ({ body }) => body !== "");
    if (next === undefined) break;
    const { body } = log.at(next);
    const isWrapped = at > index && next === at + 1 && wraps(log.at(at).text, log.at(next).text);
    if (!isWrapped && !UNFINISHED.test(log.at(at).body.slice(-100)) && !COMPARED.test(body)) break;
    parts.push(body);
    at = next;
  }
  const isFinding = POSITION.test(log.at(index).body);
  const file = isFinding ? log.find(index, index - 200, ({ body }) => !POSITION.test(body)) : undefined;
  if (file !== undefined && FILE.test(log.at(file).body.slice(-300))) parts.unshift(log.at(file).body);
  return parts.join(" ");
}

/** Whether an indented paragraph, filled to a terminal's width, goes on from one line to the next. */
function wraps(line: string, next: string): boolean {
  const indent = /^ +/.exec(line)?.[0];
  const isFull = line.length >= 60 && line.length <= 80 && /[\w,]$/.test(line);
  return isFull && indent !== undefined && indent === /^ +/.exec(next)?.[0];
}
