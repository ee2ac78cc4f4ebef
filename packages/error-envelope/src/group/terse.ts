import type { Envelope } from "../envelope.js";
import { anyOf, pattern } from "../text/pattern.js";

// What languages raise for a mistake in code, in words that are the same wherever it is.
const MISTAKE = anyOf([
  /Type|Reference|Range|Syntax|Key|Index|Attribute|Value|Name|UnboundLocal|ZeroDivision|Assertion|Recursion/,
  /Null\w+|\w*OutOf(?:Bounds|Range)|ClassCast|NumberFormat|Illegal\w+|Arithmetic|NoSuchElement|StackOverflow/,
  /ConcurrentModification|UnsupportedOperation|InvalidOperation|KeyNotFound|Argument\w*|NoMethod|JSONDecode/,
]);
const BUG = pattern`(?:^|\.)(?:${MISTAKE}(?:Error|Exception)|Panic)$`;

// Words that any failure might have.
const COMMON = new Set(
  `a an the is was be been has have had did does do could can cannot can't not no of to for from with within in on
  at by after and or it its this that there error err exception fail failed failure unable unknown unexpected
  invalid bad wrong something went occurred internal exit exited code status signal killed non zero command process
  container workflow state script task job phase operation request requested response returned answered responded get post http
  https url server client service gateway found forbidden unauthorized denied unavailable many too connection
  connect closed open read write timeout timed out finish exceeded deadline context aborted canceled cancelled due fetch
  end eof null undefined none nil true false`.split(/\s+/),
);
// The system's errors name no more than the call that failed, unless a known cause has found their culprit.
const ERRNO = /^E[A-Z]+$/;
const SYSTEM_ERROR = /^Errno::|^error=\d+, |(?:FileNotFound|NoSuchFile|OS)(?:Error|Exception)$/;

export function isBug({ name, message }: Envelope): boolean {
  // PHP has no type for this one.
  return BUG.test(name) || message.startsWith("Call to a member function");
}

/** Whether unrelated faults might well have this root cause. `shape` is that of its message. */
export function isTerse({ name, message, code = "", details, fault }: Envelope, shape: string): boolean {
  // A root that is itself a command's or a workload's failure is about that one, unless it is only a victim.
  if (
    isCommand(details?.command) ||
    details?.script ||
    ((details?.workload ?? details?.container) && fault !== "infrastructure")
  )
    return true;
  if (name === "NoCauseFound") return true;
  return (
    ERRNO.test(code) ||
    [name, message].some((text) => SYSTEM_ERROR.test(text)) ||
    wordsOf(shape).length < 2 ||
    saysNothing(shape)
  );
}

/** Redis's clients keep the request that failed there, as JSON. */
export function isCommand(value: unknown): boolean {
  return typeof value === "string" && !value.startsWith("{");
}

/** A quoted path varies, unless the failure's details say that it is about that very one. */
export function quotedPath({ message, details }: Envelope): string | undefined {
  const path = String(details?.path);
  return path.startsWith("/") && message.includes(`"${path}"`) ? path : undefined;
}

/**
 * Whether it has only words that any failure might have.
 *
 * @example
 * saysNothing("the request failed"); // true
 */
export function saysNothing(shape: string): boolean {
  return wordsOf(shape).every((word) => COMMON.has(word));
}

function wordsOf(shape: string): string[] {
  // A script that writes no spaces counts in pairs of characters.
  return shape.toLowerCase().match(/[a-z][a-z']*|\p{L}{2}/gu) ?? [];
}
