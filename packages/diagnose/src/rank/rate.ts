import { lookUp, lookUpNamed } from "../catalogue/look-up.js";
import { type CompiledRule, tryRule } from "../catalogue/rule.js";
import { failures } from "../failures/table.js";
import { focus, type Line, type Severity } from "../lines/line.js";
import { isNative } from "../native/read.js";
import { DIAGNOSTICS } from "./signals/diagnostics.js";
import { ANNOUNCEMENT, HARMLESS, WARNING } from "./signals/noise.js";
import type { Kind, Signal } from "./signals/signal.js";
import { STATEMENTS } from "./signals/statements.js";
import { TESTS } from "./signals/tests.js";

/** What kind of failure a line tells of, and how surely it is the reason for a failed run. */
export interface Rating {
  kind: Kind;
  weight: number;
  signal?: Signal;
}

/** A line of this weight is a failure whatever its level, and wherever it stands. */
export const CERTAIN_WEIGHT = 9;

const SIGNALS = [...TESTS, ...DIAGNOSTICS, ...STATEMENTS].sort((a, b) => b.weight - a.weight);
/** More than any distance or repetition can take away. */
export const USERS_WEIGHT = 30;
const USERS_RULE: Rating = { kind: "statement", weight: USERS_WEIGHT };
const NATIVE: Rating = { kind: "statement", weight: 12 };
const KNOWN: Rating = { kind: "statement", weight: 8 };
const ANNOUNCED: Rating = { kind: "announcement", weight: 1 };
// The codes of timeout(1), of a kill and of a crash say more than the progress before them.
const TELLING_EXIT = /(?:with|code|status):? \(?(?:124|137|139)\b/;
const TELLING: Rating = { kind: "statement", weight: 4 };
const BY_SEVERITY: Partial<Record<Severity, Rating>> = {
  fatal: { kind: "statement", weight: 8.5 },
  error: { kind: "statement", weight: 4.5 },
};

/** What a line is, taken alone. Undefined when it does not look like a failure. */
export function rateLine(line: Line, rules: CompiledRule[]): Rating | undefined {
  const body = focus(line.body);
  if (rules.some((rule) => tryRule(rule, body))) return USERS_RULE;
  if (isNative(line)) return NATIVE;
  const isStated = line.record && line.severity && BY_SEVERITY[line.severity];
  if (body === "" || (!isStated && HARMLESS.test(body))) return undefined;

  const known = lookUp([line.body], []);
  // That a unit kept failing is known, but it is not why.
  if (known ? failures.is(known.rule, "UnitStartLimit") : ANNOUNCEMENT.test(body))
    return TELLING_EXIT.test(body) ? TELLING : ANNOUNCED;
  const signal = SIGNALS.find(({ pattern }) => pattern.test(body));
  const rating = [
    signal && { kind: signal.kind, weight: signal.weight, signal },
    known && KNOWN,
    line.severity && BY_SEVERITY[line.severity],
  ].reduce(heavier);
  const severity = line.severity ?? (WARNING.test(body) ? "warning" : undefined);
  if (!rating) return severity === "warning" ? { kind: "doubt", weight: 1.5 } : undefined;
  // Such as an unexpected status from a server that the line names.
  if (rating.kind === "doubt" && !severity && lookUpNamed([body], () => [{ text: body }])) return TELLING;
  // Kubernetes calls every failure a warning.
  if (known && severity === "warning" && rating.weight < CERTAIN_WEIGHT)
    return { kind: "statement", weight: 5 };
  return atSeverity(rating, severity);
}

function atSeverity(rating: Rating, severity: Severity | undefined): Rating {
  const { kind, weight, signal } = rating;
  if (kind === "test" || weight >= CERTAIN_WEIGHT) return rating;
  if (severity === "warning" || (severity === "info" && kind === "statement"))
    return { kind: "doubt", weight: weight / 2 };
  return severity === "error" ? { kind, signal, weight: weight + (kind === "diagnostic" ? 3 : 1) } : rating;
}

export function heavier(a: Rating | undefined, b: Rating | undefined): Rating | undefined {
  return !a || (b && b.weight > a.weight) ? b : a;
}
