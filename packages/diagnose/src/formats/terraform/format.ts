import { field } from "@failform/runtime/json";
import type { Block } from "../../finding/block.js";
import { isObject, textOf } from "../../lines/json.js";
import type { Log } from "../../lines/log.js";
import type { Format, InnerText } from "../format.js";
import { jsonFrom } from "../json/lines.js";
import { range, wholeText } from "../shared/margin.js";
import { WEIGHT } from "../shared/weights.js";
import { type Diagnostic, follows, readDiagnostics } from "./diagnostic.js";
import { type Printed, printedAt } from "./printed.js";

const MAX_DIAGNOSTICS = 60;
// Bounds what is read for one block, where each diagnostic counts as some lines at least.
const MAX_LINES = 1000;
const MIN_LINES = 10;
const REACH = 80;
const MAX_GAP = 3;
const OUTPUT_REACH = 200;
const REMOTE_OUTPUT = "(remote-exec): ";

/** The errors and warnings of Terraform and OpenTofu, as they print them for people. */
export const terraform: Format = {
  marks: ["Error: ", "Warning: "],
  blockAt(log, index, inner) {
    const last = printedAt(log, index);
    if (!last?.isSure) return undefined;
    const all = [last];
    for (let first = last, room = MAX_LINES; room > 0; room -= Math.max(MIN_LINES, first.end - first.start)) {
      const above = printedAbove(log, first);
      if (!above) break;
      // What looked like a heading was a line of this one's detail.
      if (above.end > first.index) all.shift();
      all.unshift(above);
      first = above;
    }
    const diagnostics = all.map((one) => ({ ...one, output: () => remoteOutput(log, one) }));
    return blockOf(all[0]?.start ?? index, all.at(-1)?.end ?? last.end, diagnostics, inner);
  },
};

/** The same with `-json`: a record for each, or the one document of `validate`. */
export const terraformJson: Format = {
  marks: ['"diagnostic"', '"diagnostics": ['],
  blockAt(log, index, inner) {
    const { text } = log.at(index);
    if (text.endsWith('"diagnostics": [')) {
      const { value, end } = jsonFrom(log, index, text.length - 1, (at) => wholeText(log, at));
      const listed = Array.isArray(value) ? value.flatMap((one) => fromJson(one, index) ?? []) : [];
      return listed.length > 0 ? blockOf(index, end, listed, inner) : undefined;
    }
    const recordAt = (at: number): Diagnostic | undefined =>
      fromJson(log.at(at).record?.fields.diagnostic, at);
    if (!recordAt(index)) return undefined;
    const above = log.find(index, index - MAX_DIAGNOSTICS, (_, at) => !recordAt(at));
    const start = (above ?? Math.max(-1, index - MAX_DIAGNOSTICS)) + 1;
    const diagnostics = range(start, index + 1).flatMap((at) => recordAt(at) ?? []);
    return blockOf(start, index + 1, diagnostics, inner);
  },
};

function blockOf(start: number, end: number, diagnostics: Diagnostic[], inner: InnerText): Block {
  const errors = diagnostics.filter(({ isError }) => isError);
  const [first] = errors;
  // A provider's panic is printed below the errors that it led to.
  const weight = errors.every(follows) ? WEIGHT.weak : WEIGHT.reason;
  const failure = first && { index: first.index, weight, read: () => readDiagnostics(errors, inner) };
  return { start, end, failure };
}

function printedAbove(log: Log, { index, start }: Printed): Printed | undefined {
  const at = log.find(index - 1, index - REACH, ({ text }) =>
    /(?:^|[│|‚ ])(?:Error|Warning): /.test(text.slice(0, 140)),
  );
  const above = at === undefined ? undefined : printedAt(log, at);
  if (!above || above.end + MAX_GAP < start) return undefined;
  // After a prompt, it is another run's.
  return range(above.end, start).some((at) => /^[$+] /.test(log.at(at).body)) ? undefined : above;
}

function remoteOutput(log: Log, { index }: Printed): string {
  return range(Math.max(0, index - OUTPUT_REACH), index)
    .flatMap((at) => log.at(at).text.split(REMOTE_OUTPUT)[1] ?? [])
    .join("\n");
}

function fromJson(value: unknown, index: number): Diagnostic | undefined {
  const summary = isObject(value) && textOf(value, "severity") && textOf(value, "summary");
  if (!summary) return undefined;
  const [file, line] = [field(value.range, "filename"), field(field(value.range, "start"), "line")];
  const values = [field(value.snippet, "values")].flat().filter(isObject);
  return {
    index,
    isError: value.severity === "error",
    summary,
    detail: textOf(value, "detail")?.split("\n") ?? [],
    address: textOf(value, "address"),
    source: typeof file === "string" && typeof line === "number" ? `${file} line ${line}` : undefined,
    values: values.map((one) => `${textOf(one, "traversal")} ${textOf(one, "statement")}`),
  };
}
