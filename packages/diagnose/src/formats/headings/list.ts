import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import { anyOf } from "../../patterns.js";
import type { Format } from "../format.js";
import { unsplitIfShort } from "../shared/output.js";
import { joined, withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";

const COUNTED = /\b\d{1,4} (?:errors?|error\(s\)) occurred:$/;
const HEADING = anyOf({
  labelled: /^(?:[\w./-]+: )?(?:Error|ERROR|error|FATAL|fatal)\b.*:$/,
  counted: COUNTED,
  kubeadm: /Some fatal errors occurred:$/,
  kubectl: /^The \w+ "[^"]+" is invalid:$/,
});
const COMPLAINT = /\b(?:failed|errors|invalid|unable to|could not|cannot|denied)\b|^\w+Error: /i;
const VAULT = /^Code: \d+\. Errors:$/;
// Failed tests and compilers have readers of their own.
const NOT_OURS = /\b(?:tests?|specs?|examples?|compil\w+)\b(?![-./"'])|^\w+:$|^Error in /i;
const BULLET = /^(?:[-*•] +(?=\S)|(?=\[ERROR [\w./-]+\]: ))/;
const SUBHEADING = /^[\w./-]+:$/;
const MAX_LINES = 120;
const ITEM_LINES = 8;

/** An error whose reasons are listed below it: gcloud's, Helm's, kubeadm's, and a Go program's multierror. */
export const listedReasons: Format = {
  marks: [
    "Error",
    "ERROR",
    "error",
    "FATAL",
    "fatal",
    "nvalid",
    "ailed",
    "nable to",
    "ould not",
    "annot",
    "denied",
  ],
  blockAt(log, index) {
    if (!isHeading(log, index) || BULLET.test(log.at(index).body)) return undefined;
    const { items, end } = itemsBelow(log, index);
    const [first] = items;
    if (!first) return undefined;
    const { body, severity } = log.at(index);
    if (severity === "warning" || severity === "info" || /^warn/i.test(body)) return undefined;
    const message = body
      .replace(COUNTED, "")
      .trimEnd()
      .replace(/:$/, "")
      .replace(/^(?:error: ?|error$)/i, "");
    const request = VAULT.test(body) ? `${log.at(index - 1).body} ` : "";
    const heading = { message: request + (message || body.slice(0, -1)), index };
    const weight = HEADING.test(body) || request ? WEIGHT.likely : WEIGHT.stated;
    // A list of names only ends the heading's sentence.
    const read = (): Finding =>
      /\s/.test(first.message)
        ? withReasons(heading, items.map(unsplitIfShort))
        : joined(heading, { message: items.map((item) => item.message).join(", ") });
    return { start: index, end, failure: { index: first.index ?? index, weight, read } };
  },
};

function isHeading(log: Log, index: number): boolean {
  const { body } = log.at(index);
  if (!body.endsWith(":") || body.length > 1200 || NOT_OURS.test(body.slice(0, 60))) return false;
  // An exception's message comes after its frames.
  return HEADING.test(body) || (COMPLAINT.test(body) && log.indentOf(index - 1) <= log.indentOf(index));
}

function itemsBelow(log: Log, heading: number): { items: Finding[]; end: number } {
  const items: Finding[] = [];
  let end = heading + 1;
  for (let index = end; index < Math.min(log.length, heading + MAX_LINES, end + 3); index++) {
    const { body } = log.at(index);
    const last = items.at(-1);
    if (body === "" || SUBHEADING.test(body)) continue;
    if (BULLET.test(body)) {
      if (!COUNTED.test(body)) items.push({ message: body.replace(BULLET, ""), index, mayWrap: true });
    } else if (last && index === end && goesOn(log, last, index)) last.message += `\n${body}`;
    else break;
    end = index + 1;
  }
  return { items, end };
}

function goesOn(log: Log, { index: start = 0, message }: Finding, index: number): boolean {
  return index - start < ITEM_LINES && (log.indentOf(index) > log.indentOf(start) || message.endsWith(":"));
}
