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
const BOILERPLATE = anyOf({
  field: FIELD,
  system: /^(?:Linux|Darwin|Windows_NT|System \w+) \d|^(?:node|npm) +(?:-v |v)\d|^argv "|^command "/,
  log: /complete log of this run|[/\\]_logs[/\\]|npm-debug\.log|^Log files were not written|support request/,
  frame: /^\s+at |^\W*$/,
});
// What npm puts before each line of a message, which is mostly the error's code again.
const TOPIC =
  /^(?:notsup|notarget|enoent|network|nospc|rofs|need auth|engine|JSON\.parse|[45]\d\d(?= [45]\d\d| {2}|$))(?: +|$)/;
const SCRIPT_FAILED =
  /^(?:code ELIFECYCLE$|Lifecycle script .* failed|Failed at the \S+ .*script|Test failed\.)/;
// Lines that go on from the first with what it is about.
const PARTICULARS = /^(?:Missing: |Invalid: |Required: |Actual: |Not compatible with|File exists: )/;
const GYP_BOILERPLATE =
  /^gyp (?:info|verb|http|sill|ERR! (?:System|command|cwd|node|node-gyp|not ok|stack +at)\b)/;
const MAX_LINES = 3000;
const HINTS = new Map([
  ["EBADPLATFORM", "Install it on a platform that it supports, or make it an optional dependency."],
  ["EJSONPARSE", "Correct the JSON of that file."],
]);

/** What npm prints when it fails. */
export const npm: Format = {
  marks: ["npm ERR!", "npm error", "ERR!", "\u001b[31merror"],
  blockAt(log, index, inner): Block | undefined {
    const rows = rowsUpTo(log, index);
    const [first] = rows;
    if (!first) return undefined;
    const block = (at: number, weight: number, read: () => Finding): Block => ({
      start: first.index,
      end: index + 1,
      failure: { index: at, weight, read },
    });
    const code = rows.map(({ text }) => /^code (E[A-Z\d_]+|[A-Z\d_]{6,})$/.exec(text)?.[1]).find(Boolean);
    const command = rows.findLast(
      ({ text }, at) => /^command /.test(text) && rows[at - 1]?.text === "command failed",
    );
    const said = rows.filter(({ text }) => !BOILERPLATE.test(text));
    const script = said.find(({ text }) => /^\S+@\S+ [\w:-]+: `/.test(text)) ?? command;
    const output = command
      ? rows.filter((row) => row.index > command.index && !/complete log|_logs/.test(row.text))
      : [];
    if (command && output.some(({ text }) => /\w/.test(text)))
      return block(command.index, WEIGHT.reason, () => readScript(log, rows, command, output, inner));
    const [reason] = said;
    // The script's own output is above.
    if (!reason || command || rows.some(({ text }) => SCRIPT_FAILED.test(text))) {
      const { index: at, text } = script ?? reason ?? first;
      return block(at, WEIGHT.announcement, () => ({ message: script ? `script failed: ${text}` : text }));
    }
    if (!code && rows.length === 1) return undefined;
    return block(reason.index, code ? WEIGHT.reason : WEIGHT.likely, () => readReason(said, code));
  },
};

/** The last lines of a block stand apart, after an empty one. */
function rowsUpTo(log: Log, last: number): Row[] {
  const rows: Row[] = [];
  for (let index = last; index >= Math.max(0, last - MAX_LINES); index--) {
    const { text } = log.at(index);
    const label = LABEL.exec(text.slice(0, 120));
    if (label) rows.push({ index, text: text.slice(label.index + label[0].length) });
    else if (index === last || (text !== "" && !isWrapped(log, index)) || log.at(index + 1).text === "")
      break;
    // The block above is another run's.
    if (label && rows.length > 2 && /complete log of this run/.test(text) && rows.some(isCode))
      return rows.slice(0, -1).reverse();
  }
  return rows.reverse();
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
  const texts = new Map(output.map(({ index, text }) => [index, text]));
  const indices = output.filter(({ text }) => !GYP_BOILERPLATE.test(text)).map(({ index }) => index);
  // node-gyp marks every line as an error, and sums them up in its stack.
  const summary = output.find(({ text }) => /^gyp ERR! stack \w*Error: (?!.*exit code)/.test(text));
  const cause = summary
    ? { message: summary.text.replace(/^gyp ERR! stack (?:Error: )?/, ""), index: summary.index }
    : readOutputAt(
        log,
        indices,
        inner,
        (index) => texts.get(index)?.replace(/^gyp ERR! .*(?:exit code.*|error)$/, "") ?? "",
      );
  return { message, cause };
}

function readReason(rows: Row[], code: string | undefined): Finding {
  const lines = rows.map(({ text }) => text.replace(TOPIC, "").trim()).filter(Boolean);
  const [first = "", ...rest] = lines;
  if (code === "ERESOLVE") return { message: conflictIn(lines), code };
  const particulars = rest.filter((line) => PARTICULARS.test(line)).slice(0, 2);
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
