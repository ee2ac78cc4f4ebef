import { recognise } from "../catalogue/recognise.js";
import { type CompiledRule, tryRule } from "../catalogue/rule.js";
import { focus, JUDGED_LENGTH, type Line, type Severity } from "../lines/line.js";
import { isNative } from "../native/read.js";
import { DIAGNOSTICS } from "./signals/diagnostics.js";
import { ANNOUNCEMENT, HARMLESS, WARNING } from "./signals/noise.js";
import type { Kind, Signal } from "./signals/signal.js";
import { STATEMENTS } from "./signals/statements.js";
import { TESTS } from "./signals/tests.js";

export interface Verdict {
  kind: Kind;
  weight: number;
  signal?: Signal;
}

/** A line of this weight is a failure whatever its level, and wherever it stands. */
export const BEYOND_DOUBT = 9;

const SIGNALS = [...TESTS, ...DIAGNOSTICS, ...STATEMENTS].sort((a, b) => b.weight - a.weight);
// More than any distance or repetition can take away.
const USERS_RULE: Verdict = { kind: "statement", weight: 30 };
const NATIVE: Verdict = { kind: "statement", weight: 12 };
const KNOWN: Verdict = { kind: "statement", weight: 8 };
const ANNOUNCED: Verdict = { kind: "announcement", weight: 1 };
// The codes of timeout(1), of a kill and of a crash say more than the progress before them.
const TELLING_EXIT = /(?:with|code|status):? \(?(?:124|137|139)\b/;
const TOLD: Verdict = { kind: "statement", weight: 4 };
const BY_SEVERITY: Partial<Record<Severity, Verdict>> = {
  fatal: { kind: "statement", weight: 8.5 },
  error: { kind: "statement", weight: 4.5 },
};

/** What a line is, taken alone. Undefined when it does not look like a failure. */
export function judge(line: Line, rules: CompiledRule[]): Verdict | undefined {
  const body = focus(line.body, JUDGED_LENGTH);
  if (rules.some((rule) => tryRule(rule, body))) return USERS_RULE;
  if (isNative(line)) return NATIVE;
  const isStated = line.record && line.severity && BY_SEVERITY[line.severity];
  if (body === "" || (!isStated && HARMLESS.test(body))) return undefined;

  const known = recognise(line.body, []);
  // That a unit kept failing is known, but it is not why.
  if (known ? known.rule.name === "UnitStartLimit" : ANNOUNCEMENT.test(body))
    return TELLING_EXIT.test(body) ? TOLD : ANNOUNCED;
  const signal = SIGNALS.find(({ pattern }) => pattern.test(body));
  const verdict = [
    signal && { kind: signal.kind, weight: signal.weight, signal },
    known && KNOWN,
    line.severity && BY_SEVERITY[line.severity],
  ].reduce(heavier);
  const severity = line.severity ?? (WARNING.test(body) ? "warning" : undefined);
  if (!verdict) return severity === "warning" ? { kind: "doubt", weight: 1.5 } : undefined;
  // Kubernetes calls every failure a warning.
  if (known && severity === "warning" && verdict.weight < BEYOND_DOUBT)
    return { kind: "statement", weight: 5 };
  return atSeverity(verdict, severity);
}

function atSeverity(verdict: Verdict, severity: Severity | undefined): Verdict {
  const { kind, weight, signal } = verdict;
  if (kind === "test" || weight >= BEYOND_DOUBT) return verdict;
  if (severity === "warning" || (severity === "info" && kind === "statement"))
    return { kind: "doubt", weight: weight / 2 };
  return severity === "error" ? { kind, signal, weight: weight + (kind === "diagnostic" ? 3 : 1) } : verdict;
}

export function heavier(a: Verdict | undefined, b: Verdict | undefined): Verdict | undefined {
  return !a || (b && b.weight > a.weight) ? b : a;
}
