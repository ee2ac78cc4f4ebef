import type { CompiledRule } from "../../catalogue/rule.js";
import { failures } from "../../failures/table.js";
import type { Finding } from "../../finding/finding.js";
import { joined, knownAs } from "../shared/reasons.js";
import { embeddedIn } from "./api-error.js";

const BARE_LABEL = /^\W*(?:error|fatal|err)?\W*$/i;
// The JSON is what was being sent or compared, and the words are the failure.
const COMPARED = /\b(?:expected|assert\w*)\b/i;
const REASON_FOLLOWS = /^["'`]?(?:: | (?:is|was|failed|does)\b)/;
const TERSE_WORDS = 4;
const FITS = 280;

/** If the root cause quotes an API's error as JSON, the most specific part of that becomes the root. */
export function withEmbeddedJson(finding: Finding, rules: CompiledRule[]): Finding {
  if (finding.envelope || finding.verdict || failures.is(finding, "TestFailed")) return finding;
  if (finding.cause) return { ...finding, cause: withEmbeddedJson(finding.cause, rules) };
  const [first, ...others] = finding.errors ?? [];
  if (first) return { ...finding, errors: [withEmbeddedJson(first, rules), ...others] };

  const embedded = embeddedIn(finding.message);
  if (!embedded) return finding;
  const { before, error, after, isStated } = embedded;
  if (REASON_FOLLOWS.test(after) || COMPARED.test(`${finding.name} ${before.slice(0, 200)}`)) return finding;
  if (!isStated && finding.message.length <= FITS) return finding;
  const { advice, isPartial } = finding;
  const heading = { ...finding, message: before || (finding.name ?? "") };
  const isBare = !finding.name && BARE_LABEL.test(before.slice(0, 100));
  const apart = isBare
    ? { ...finding, mayWrap: false, ...error }
    : { ...heading, cause: { ...error, advice, isPartial } };
  const sentence = before.includes(error.message) ? before : joined(heading, error).message;
  const together = before ? { ...finding, message: sentence } : finding;
  const standsAlone = isBare || (isStated && error.message.split(" ", TERSE_WORDS).length === TERSE_WORDS);
  // A known cause may be known by the words before the JSON, and must stay known.
  const known = knownAs(finding, rules);
  if (standsAlone && (!known || knownAs(error, rules) === known)) return apart;
  return !known || knownAs(together, rules) === known ? together : finding;
}
