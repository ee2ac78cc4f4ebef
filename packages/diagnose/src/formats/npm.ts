import { mistake } from "../failures/outlooks.js";
import type { Block } from "../finding/block.js";
import type { Finding } from "../finding/finding.js";
import type { Log } from "../lines/log.js";
import { anyOf } from "../patterns.js";
import type { Format, InnerText } from "./format.js";
import { readOutputAt } from "./shared/output.js";
import { knownAs } from "./shared/reasons.js";
import { WEIGHT } from "./shared/weights.js";

interface Row {
  index: number;
  /** Without npm's label. */
  text: string;
}

const LABEL = /npm (?:ERR!|error)(?: |$)/;
const FIELD =
  /^(?:(?:code|errno|syscall|signal|type|file|parent|workspace|stack) \S+$|(?:path|dest|cwd|location) )/;
const LOG_FILE =
  /complete log of this run|[/\\]_logs[/\\]|npm-debug\.log|^Log files were not written|support request/;
const BOILERPLATE = anyOf({
  field: FIELD,
  system: /^(?:Linux|Darwin|Windows_NT|System \w+) \d|^(?:node|npm) +(?:-v |v)\d|^argv "|^command "/,
  log: LOG_FILE,
  frame: /^\s+at |^\W*$/,
});
// What npm puts before each line of a message, which is mostly the error's code again.
const TOPIC =
  /^(?:notsup|notarget|enoent|network|nospc|rofs|need auth|engine|JSON\.parse|[45]\d\d(?= [45]\d\d| {2}|$))(?: +|$)/;
const SCRIPT_FAILED =
  /^(?:code ELIFECYCLE$|Lifecycle script .* failed|Failed at the \S+ .*script|Test failed\.)/;
// Lines that go on from the first with what it is about.
const PARTICULARS = /^(?:Missing: |Invalid: |Required: |Actual: |Not compatible with|File exists: )/;
const FROM_GYP = /^(?:node-pre-)?gyp (?:info|verb|http|sill|ERR!) /;
const GIT_FAILED = /^(?:Command failed: |Error while executing:|An unknown git error)/;
const SCRIPT = /^@?[^\s@]+@\S+ [\w:-]+: `/;
const MAX_LINES = 3000;
const HINTS = new Map([
  ["EBADPLATFORM", "Install it on a platform that it supports, or make it an optional dependency."],
  ["EJSONPARSE", "Correct the JSON of that file."],
]);

/** What npm prints when it fails. */
export const npm: Format = {
  // In colour, a code stands between the two words.
  marks: ["npm error", "ERR!", "\u001b[31merror"],
  blockAt(log, index, inner) {
    const rows = rowsUpTo(log, index);
    const [first] = rows;
    const failure = first && (scriptFailure(log, rows, inner) ?? ownFailure(log, rows, inner));
    return first && failure && { start: first.index, end: index + 1, failure };
  },
};

/** The last lines of a block stand apart, after an empty one. */
function rowsUpTo(log: Log, last: number): Row[] {
  const rows: Row[] = [];
  for (let index = last; index >= Math.max(0, last - MAX_LINES); index--) {
    const { text } = log.at(index);
    const label = LABEL.exec(text.slice(0, 120));
    if (!label) {
      const isInside =
        index < last && (text === "" || isWrapped(log, index)) && log.at(index + 1).text !== "";
      if (isInside) continue;
      break;
    }
    // Those above are another run's.
    if (text.includes("complete log of this run") && rows.slice(-3).some(isCode)) break;
    rows.push({ index, text: text.slice(label.index + label[0].length) });
  }
  return rows.reverse();
}

/** npm quotes the output of a dependency's script. That of the project's own is above the block. */
function scriptFailure(log: Log, rows: Row[], inner: InnerText): Block["failure"] {
  const failed = rows.findLastIndex(({ text }) => text === "command failed");
  const command =
    failed < 0 ? undefined : rows.slice(failed + 1).find(({ text }) => text.startsWith("command "));
  const output = rows.filter(({ index, text }) => command && index > command.index && !LOG_FILE.test(text));
  if (command && output.some(({ text }) => /\w/.test(text)))
    return {
      index: command.index,
      weight: WEIGHT.reason,
      read: () => readScript(log, rows, command, output, inner),
    };
  const script =
    command ??
    rows.find(({ text }) => SCRIPT.test(text)) ??
    rows.find(({ text }) => SCRIPT_FAILED.test(text));
  if (!script) return undefined;
  const signal = rows.find(({ text }) => text.startsWith("signal SIG"))?.text;
  const message = signal ? `${script.text} was ended by ${signal}` : script.text;
  return {
    index: script.index,
    weight: signal ? WEIGHT.weak : WEIGHT.announcement,
    read: () => ({ message }),
  };
}

function ownFailure(log: Log, rows: Row[], inner: InnerText): Block["failure"] {
  const code = rows.map(({ text }) => /^code (E[A-Z\d_]+|[A-Z\d_]{6,})$/.exec(text)?.[1]).find(Boolean);
  const said = rows.filter(({ text }) => !BOILERPLATE.test(text));
  const [reason, ...below] = said;
  const [first] = rows;
  if (!reason)
    return (
      first && {
        index: first.index,
        weight: code ? WEIGHT.weak : WEIGHT.announcement,
        read: () => ({ message: first.text, code }),
      }
    );
  // One line is read as any other.
  if (rows.length === 1) return undefined;
  const output = below.filter(({ text }) => !/^(?:command |exited with error code)/.test(text));
  const read = (): Finding =>
    GIT_FAILED.test(reason.text) && output.length > 0
      ? { message: reason.text, cause: readRows(log, output, inner) }
      : readReason(said, code);
  return { index: reason.index, weight: rows.some(isCode) ? WEIGHT.reason : WEIGHT.stated, read };
}

function readRows(log: Log, rows: Row[], inner: InnerText): Finding | undefined {
  const texts = new Map(rows.map(({ index, text }) => [index, text]));
  return readOutputAt(log, [...texts.keys()], inner, (index) => texts.get(index) ?? "");
}

function isCode({ text }: Row): boolean {
  return text.startsWith("code ");
}

function isWrapped(log: Log, index: number): boolean {
  const above = log.at(index - 1).text;
  return (
    above.length >= 78 &&
    above.startsWith("npm ") &&
    LABEL.test(above.slice(0, 12)) &&
    !above.includes("_logs")
  );
}

function readScript(log: Log, rows: Row[], command: Row, output: Row[], inner: InnerText): Finding {
  const path = rows.find(({ text }) => text.startsWith("path "))?.text ?? "";
  const name = path
    .split(/node_modules[/\\]/)
    .slice(1)
    .at(-1);
  const run = command.text.replace(/^command (?:sh -c |\S*cmd\.exe \/d \/s \/c )?/, "");
  const message = `${name ? `the script of ${name}` : "a command"} failed: ${run}`;
  // node-gyp marks every line as an error, and sums them up in its stack, unless a compiler failed.
  const summary = output.find(({ text }) => /^gyp ERR! stack \w*Error: (?!.*exit code)/.test(text));
  if (!summary)
    return {
      message,
      cause: readRows(
        log,
        output.filter(({ text }) => !FROM_GYP.test(text)),
        inner,
      ),
    };
  return {
    message,
    cause: { message: summary.text.replace(/^gyp ERR! stack (?:Error: )?/, ""), index: summary.index },
  };
}

function readReason(rows: Row[], code: string | undefined): Finding {
  const lines = rows.map(({ text }) => text.replace(TOPIC, "").trim()).filter(Boolean);
  const [first = "", ...rest] = lines;
  if (code === "ERESOLVE") return { message: conflictIn(lines), code };
  const particulars = [...new Set(rest)].filter((line) => PARTICULARS.test(line)).slice(0, 3);
  const opening = particulars.length > 0 ? first.replace(/\. Please update .*/, ".") : first;
  const isUnfinished = /:$|^Failed to parse|^Invalid package\.json/.test(first);
  const message = [opening, ...(isUnfinished ? rest.slice(0, 2) : particulars)].join(" ");
  const hint = HINTS.get(code ?? "");
  // As for a file that may not be written, a later line may be the one that is known.
  const known = knownAs({ message })
    ? undefined
    : rest.slice(0, 6).find((line) => knownAs({ message: line }));
  return {
    message: known ? `${message}: ${known}` : message,
    code,
    advice: hint ? { ...mistake, hint } : undefined,
  };
}

/** The package that is there, and the one that needs another version of it. */
function conflictIn(lines: string[]): string {
  const found = lines.find((line) => line.startsWith("Found: "))?.slice("Found: ".length);
  const heading = lines.findIndex((line) => line.startsWith("Could not resolve dependency:"));
  const wanted = heading < 0 ? undefined : lines[heading + 1];
  const conflict = [wanted, found && `found ${found}`].filter(Boolean).join(", but ");
  return [lines[0], conflict].filter(Boolean).join(": ");
}
