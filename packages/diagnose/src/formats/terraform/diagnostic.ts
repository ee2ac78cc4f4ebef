import { sanitize } from "@failform/error-envelope/text";
import type { Finding } from "../../finding/finding.js";
import { anyOf } from "../../patterns.js";
import type { InnerText } from "../format.js";
import { readOutput, unsplitIfShort } from "../shared/output.js";
import { knownAs, withReasons } from "../shared/reasons.js";
import { adviceFor } from "./advice.js";

/** One error or warning of Terraform's, however it was printed. */
export interface Diagnostic {
  index: number;
  isError: boolean;
  summary: string;
  /** Its lines, with an empty one between paragraphs. */
  detail: string[];
  address?: string;
  /** As in `main.tf line 3`. */
  source?: string;
  /** As in `var.days is 90`. */
  values: string[];
  /** What a remote provisioner printed above it. */
  output?: () => string;
}

// These follow from another error, if there is one.
const FOLLOWS = anyOf({
  interrupted: /context canceled|(?:execution|operation|request) (?:halted|cancell?ed)/i,
  provider: /^Plugin (?:did not respond|error)|plugin crashed|^Invalid provider configuration$/i,
});
const ADVICE = anyOf({
  validation: /^This was checked by|^This is a bug in the provider/,
  pointers: /^(?:Please (?:see|refer|report)|For (?:more|further)|See https?:|Learn more|Refer to )/,
  steps: /^(?:To (?:work around|see|learn|make|update|proceed|fix)|If you |Use a -var|Alternatively)/,
  lock: /^(?:Terraform|OpenTofu) acquires a state lock/,
});
const COMMAND_OUTPUT = /(?:exit status \d+\.\s+Output|Error Message):[ \n]/;
const ROOM = 230;
const SHORT_SUMMARY = 90;

/** The first error that does not follow from another is the root, and the rest stand beside it. */
export function readDiagnostics(errors: Diagnostic[], inner: InnerText): Finding {
  const [first, ...others] = errors.toSorted((a, b) => Number(follows(a)) - Number(follows(b)));
  if (!first) return { message: "" };
  const finding = readDiagnostic(first, inner);
  if (others.length === 0) return finding;
  const beside = others.map((other) => readDiagnostic(other));
  const { cause, ...top } = finding;
  if (cause) return { ...top, errors: [cause, ...beside] };
  return { message: firstClause(finding.message), index: first.index, errors: [finding, ...beside] };
}

export function follows({ summary }: Diagnostic): boolean {
  return FOLLOWS.test(summary);
}

function readDiagnostic(diagnostic: Diagnostic, inner?: InnerText): Finding {
  const { index, address, source, values } = diagnostic;
  const summary = diagnostic.summary.replace(/\b\d{1,4} errors? occurred:\s+\* /, "");
  const details = { ...(address && { resourceAddress: address }), ...(source && { source }) };
  const place = [address, source].filter(Boolean).join(", ");
  const heading = { message: place ? `${summary} (${place})` : summary, index, details };
  const output = inner && readOutput(outputOf(diagnostic), inner);
  if (output) return { ...heading, cause: output };

  const advice = adviceFor(summary, diagnostic.detail.join(" "));
  const paragraphs = paragraphsOf(diagnostic.detail);
  const [opening = ""] = paragraphs;
  // Terraform's own errors say what is wrong first, and then teach.
  const detail =
    advice && opening.length > SHORT_SUMMARY && opening.endsWith(".") ? opening : paragraphs.join(" ");
  // A provider puts its whole chain of reasons in the summary.
  if (!detail || summary.length > SHORT_SUMMARY || summary.includes(": ") || knownAs({ message: summary })) {
    const said = [summary.replace(/:$/, ""), detail].filter(Boolean).join(": ");
    return unsplitIfShort({
      message: address ? `${address}: ${said}` : said,
      index,
      details,
      advice,
      mayWrap: true,
    });
  }
  const shown = values
    .filter((value) => sanitize(value) === value)
    .slice(0, 2)
    .join(", ");
  const message = shown && detail.length + shown.length < ROOM ? `${detail} (${shown})` : detail;
  return withReasons(heading, [{ message, advice, mayWrap: !advice && message.length > ROOM }]);
}

function outputOf({ detail, summary, output }: Diagnostic): string {
  const text = [summary, ...detail].join("\n");
  if (!/provisioner error|^Error running command|^External Program|^error executing/.test(summary)) return "";
  const label = COMMAND_OUTPUT.exec(text);
  if (!label) return /exited with\s+status/.test(text) ? (output?.() ?? "") : "";
  return text.slice(label.index + label[0].length).replace(/^State: exit status \d+$/m, "");
}

/** Each as one line, without what only advises. */
function paragraphsOf(lines: string[]): string[] {
  const paragraphs = lines
    .join("\n")
    .split(/\n{2,}/)
    .map((paragraph) => paragraph.replace(/\s+/g, " ").trim())
    .filter(Boolean);
  const kept = paragraphs.flatMap((paragraph) => {
    const sentences = paragraph.split(/(?<=[.?]) (?=[A-Z])/);
    const advises = sentences.findIndex((sentence) => ADVICE.test(sentence));
    return (advises < 0 ? sentences : sentences.slice(0, advises)).join(" ") || [];
  });
  return kept.length > 0 ? kept : paragraphs;
}

function firstClause(message: string): string {
  return message.split(": ", 2).join(": ");
}
