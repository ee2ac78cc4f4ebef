import { isObject, type JsonObject } from "../../lines/json.js";
import type { Log } from "../../lines/log.js";
import { jsonFrom } from "../json/lines.js";
import { endOfRun, range, type TextAt, withoutMargin } from "../shared/margin.js";
import { readFields } from "../shared/yaml.js";

/** What Ansible printed for a host, or an item of a loop, that failed. */
export interface Result {
  index: number;
  end: number;
  host: string;
  item?: string;
  isUnreachable: boolean;
  isIgnored: boolean;
  fields: JsonObject;
}

const IN_PLAY = /(?:fatal|failed): \[([^\]]{1,200})\](?:: (?:FAILED|UNREACHABLE)!)?(?= \(item=| =>|$)/;
const AD_HOC = /(?<!\S)(\S{1,200}) \| (?:FAILED|UNREACHABLE)(?:!(?= =>)| \| rc=\d+ >>$)/;
const NEXT_ENTRY = /^(?:\.\.\.ignoring|(?:TASK|PLAY|RUNNING HANDLER|NO MORE HOSTS) |\S+ \| [A-Z]{6})/;
const NEXT_RESULT = /^(?:ok|changed|fatal|failed|skipping): \[|^\[(?:ERROR|WARNING)\]|^\S*\$ /;
// How the `debug` callback prints the fields that hold text.
const SECTION = /^(MSG|STDERR|STDOUT|MODULE_STDERR|MODULE_STDOUT|EXCEPTION):$/;
const MAX_LINES = 3000;

export function resultAt(log: Log, index: number): Result | undefined {
  const opening = log.at(index).text.slice(0, 400);
  const inPlay = IN_PLAY.exec(opening);
  // A host named `web-1` looks like the prefix of Compose, and is not in the line's text.
  const match = inPlay ?? AD_HOC.exec(log.at(index).shown.slice(0, 400));
  // In quotes, it is a line of another task's output.
  if (!match || /["']/.test(opening.slice(0, match.index))) return undefined;
  const textAt = withoutMargin(log, opening.slice(0, inPlay?.index ?? 0));
  const text = textAt(index);
  const hasItem = text.includes("] (item=");
  const arrow = hasItem ? text.lastIndexOf(") =>") + 2 : text.indexOf("=>");
  const { fields, end } = match[0].endsWith(">>")
    ? readAdHocOutput(log, index, textAt)
    : readBody(log, index, arrow < 2 ? text.length : arrow + 2, textAt);
  const next = log.find(end, end + 2, ({ body }) => body !== "") ?? end;
  const isIgnored = log.at(next).body.endsWith("...ignoring") || text.endsWith("...ignoring");
  return {
    index,
    end: isIgnored ? next + 1 : end,
    host: match[1] ?? "",
    item: hasItem ? /\(item=(.{1,80}?)\) =>/.exec(opening)?.[1] : undefined,
    isUnreachable: match[0].includes("UNREACHABLE"),
    isIgnored,
    fields,
  };
}

function readBody(log: Log, index: number, column: number, textAt: TextAt): Pick<Result, "fields" | "end"> {
  const isYaml = !/^\s*\{/.test(textAt(index).slice(column));
  if (
    isYaml &&
    !textAt(index + 1)
      .trimStart()
      .startsWith("{")
  ) {
    const end = endOfEntry(log, index + 1, textAt, textAt(index + 1).startsWith(" "));
    const lines = range(index + 1, end).map(textAt);
    return { fields: Object.assign(readFields(lines), readSections(lines)), end };
  }
  const { value, end } = isYaml ? jsonFrom(log, index + 1, 0, textAt) : jsonFrom(log, index, column, textAt);
  const fields = isObject(value) ? value : {};
  if (!SECTION.test(textAt(end + 1))) return { fields, end };
  const last = endOfEntry(log, end, textAt, false);
  return { fields: { ...fields, ...readSections(range(end, last).map(textAt)) }, end: last };
}

function readAdHocOutput(log: Log, index: number, textAt: TextAt): Pick<Result, "fields" | "end"> {
  const end = endOfEntry(log, index + 1, textAt, false);
  const output = range(index + 1, end).map(textAt);
  return { fields: { stderr: output.join("\n").replace(/non-zero return code\s*$/, "") }, end };
}

function readSections(lines: string[]): JsonObject {
  const fields: Record<string, string> = {};
  let key: string | undefined;
  for (const line of lines) {
    const label = SECTION.exec(line)?.[1]?.toLowerCase();
    if (label) key = label;
    else if (key) fields[key] = `${fields[key] ?? ""}${line}\n`;
  }
  return fields;
}

function endOfEntry(log: Log, start: number, textAt: TextAt, isIndented: boolean): number {
  return endOfRun(log, start, isIndented ? MAX_LINES : MAX_LINES / 10, (at) => {
    const text = textAt(at);
    return isIndented ? /^(?:\s|$)/.test(text) : !NEXT_ENTRY.test(text) && !NEXT_RESULT.test(text);
  });
}
