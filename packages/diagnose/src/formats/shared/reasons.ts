import { lookUp, lookUpNamed } from "../../catalogue/look-up.js";
import type { CompiledRule } from "../../catalogue/rule.js";
import type { Finding } from "../../finding/finding.js";
import { focus } from "../../lines/line.js";

/** A heading, caused by the first of its reasons. Several reasons are its `errors`. */
export function withReasons(heading: Finding, reasons: Finding[]): Finding {
  const [first, ...others] = reasons;
  if (!first) return heading;
  const root = needsHeading(heading, first) ? joined(heading, first) : first;
  if (others.length > 0) return { ...heading, errors: [root, ...others] };
  return root === first ? { ...heading, cause: first } : { ...heading, ...root };
}

/** Both in one sentence. */
export function joined(heading: Finding, reason: Finding): Finding {
  const message = `${heading.message.replace(/[.:]$/, "")}: ${wordsOf(reason)}`;
  return { ...reason, name: heading.name, message };
}

/** `Name: message`, as the catalogue sees it. */
export function wordsOf({ name, message }: Finding): string {
  return name ? `${name}: ${message}` : message;
}

/** The name of the known cause that a level is, if it is one. */
export function knownAs(finding: Finding, rules: CompiledRule[] = []): string | undefined {
  const text = focus(wordsOf(finding)).replace(/\s+/g, " ");
  const texts = [focus(finding.message).replace(/\s+/g, " "), text];
  return (lookUp(texts, rules) ?? lookUpNamed(texts, () => [{ text }]))?.rule.name;
}

/** Only a leaf is looked up in the catalogue, so it must hold the words that a known cause is known by. */
function needsHeading(heading: Finding, reason: Finding): boolean {
  if (reason.cause || reason.errors?.length || reason.envelope || reason.verdict) return false;
  return ![undefined, knownAs(reason)].includes(knownAs(joined(heading, reason)));
}
