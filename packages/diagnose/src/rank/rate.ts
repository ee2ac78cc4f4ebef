import { lookUp, lookUpNamed } from "../catalogue/look-up.js";
import { type CompiledRule, tryRule } from "../catalogue/rule.js";
import { failures } from "../failures/table.js";
import { focus, type Line, type Severity } from "../lines/line.js";
import { isNative } from "../native/read.js";
import { DIAGNOSTICS } from "./signals/diagnostics.js";
import { ANNOUNCEMENT, BY_THE_WAY, HARMLESS, ROUTINE, WARNING } from "./signals/noise.js";
import { REASON } from "./signals/reason.js";
import type { Kind, Signal } from "./signals/signal.js";
import { STATEMENTS } from "./signals/statements.js";
import { BULLETED, TESTS } from "./signals/tests.js";
import { AFTERMATH, BARE_FAILURE, POINTS_ELSEWHERE } from "./signals/vague.js";

/** What kind of failure a line tells of, and how surely it is the reason for a failed run. */
export interface Rating {
  kind: Kind;
  weight: number;
  signal?: Signal;
  /** The name of the known cause that it is. */
  known?: string;
  /** It says what failed, and leaves why to another line. */
  isVague?: boolean;
  /** It was tried again, so that it is bound to repeat. */
  isRetried?: boolean;
}

/** A line of this weight is a failure whatever its level, and wherever it stands. */
export const CERTAIN_WEIGHT = 9;

const SIGNALS = [...TESTS, ...DIAGNOSTICS, ...STATEMENTS].sort((a, b) => b.weight - a.weight);
/** More than any distance or repetition can take away. */
export const USERS_WEIGHT = 30;
const USERS_RULE: Rating = { kind: "statement", weight: USERS_WEIGHT };
export const NATIVE: Rating = { kind: "statement", weight: 12 };
const KNOWN: Rating = { kind: "statement", weight: 8 };
export const VAGUE: Rating = { kind: "statement", weight: 3.4, isVague: true };
const BONUS = { reason: 0.8, red: 0.7 };
// Three parts, as in "pulling: writing blob: no room".
const CHAIN = /: .{8,}?: .{8,}?: /;
const BARE_DOUBT: Rating = { kind: "doubt", weight: 1.5 };
const ANNOUNCED: Rating = { kind: "announcement", weight: 1 };
// The codes of timeout(1), of a kill and of a crash say more than the progress before them.
const TELLING_EXIT = /(?:with|code|status):? \(?(?:124|137|139)\b/;
const TELLING: Rating = { kind: "statement", weight: 5 };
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
  if (body === "" || (!isStated && HARMLESS.test(body)) || BULLETED.test(body)) return undefined;

  // These are the answer only if nothing else is.
  if (BY_THE_WAY.test(body)) return { kind: "doubt", weight: 2.1 };
  const found = lookUp([line.body], []);
  const known = found?.rule.isOftenIncidental ? undefined : found;
  // That a unit kept failing is known, but it is not why.
  if (known ? failures.is(known.rule, "UnitStartLimit") : isAnnouncement(body))
    return TELLING_EXIT.test(body) ? TELLING : { ...ANNOUNCED, known: known?.rule.name };
  const severity = line.severity ?? (WARNING.test(body) ? "warning" : undefined);
  const rating = byWords(body, severity, known?.rule.name);
  if (!rating && found && !severity) return { ...TELLING, known: found.rule.name };
  if (!rating) return severity === "warning" || line.isRed ? BARE_DOUBT : undefined;
  // A record with an error field tells of a failure, whatever its level.
  if (rating.kind === "doubt" && line.record?.error)
    return { ...rating, weight: rating.weight + BONUS.reason };
  const weighed = byWhatItSays(rating, body);
  return line.isRed && !weighed.isVague ? { ...weighed, weight: weighed.weight + BONUS.red } : weighed;
}

/** A statement counts for more if it gives a reason, and for little if it plainly gives none. */
function byWhatItSays(rating: Rating, body: string): Rating {
  const isClaim = (rating.kind === "statement" || rating.kind === "mark") && rating.weight < CERTAIN_WEIGHT;
  if (!isClaim) return rating;
  if (isVague(body, rating.known !== undefined))
    return rating.kind === "mark" ? { ...rating, isVague: true } : { ...VAGUE, known: rating.known };
  const hasReason = rating.weight + BONUS.reason < KNOWN.weight && (REASON.test(body) || CHAIN.test(body));
  return hasReason ? { ...rating, weight: rating.weight + BONUS.reason } : rating;
}

/** A chain may end in an exit status, and still give the reason before it. */
function isAnnouncement(body: string): boolean {
  if (!ANNOUNCEMENT.test(body)) return false;
  const mayGiveReason =
    (CHAIN.test(body) || /^(?:\S+: )?error: /.test(body)) && !body.startsWith("The command");
  return !(mayGiveReason && REASON.test(body));
}

function byWords(
  body: string,
  severity: Severity | undefined,
  known: string | undefined,
): Rating | undefined {
  const signal = SIGNALS.find(({ pattern }) => pattern.test(body));
  const rating = [
    signal && { kind: signal.kind, weight: signal.weight, signal },
    known ? KNOWN : undefined,
    severity && BY_SEVERITY[severity],
  ].reduce(heavier);
  if (!rating) return undefined;
  if (rating.kind === "test" || rating.kind === "mark" || rating.weight >= CERTAIN_WEIGHT)
    return { ...rating, known };
  // Such as an unexpected status from a server that the line names.
  const named = rating.weight < TELLING.weight && !severity && lookUpNamed([body], () => [{ text: body }]);
  if (named) return { ...TELLING, known: named.rule.name };
  return { ...(severity === "warning" ? asWarning(rating, body, known) : atLevel(rating, severity)), known };
}

function asWarning({ weight }: Rating, body: string, known: string | undefined): Rating {
  if (ROUTINE.test(body)) return { kind: "doubt", weight: 1 };
  // Kubernetes calls every failure a warning.
  if (known) return { kind: "statement", weight: 5 };
  return { kind: "doubt", weight: 2 + weight / 10 + (REASON.test(body) ? 0.6 : 0) };
}

function atLevel(rating: Rating, severity: Severity | undefined): Rating {
  const { kind, weight } = rating;
  if (severity === "error") return { ...rating, weight: weight + (kind === "diagnostic" ? 3 : 1) };
  const isAside = severity === "info" && (kind === "statement" || kind === "doubt");
  return isAside ? { kind: "doubt", weight: 1.4 + weight / 6 } : rating;
}

function isVague(body: string, isKnown: boolean): boolean {
  if (POINTS_ELSEWHERE.test(body)) return true;
  if (isKnown) return body.endsWith("timed out waiting for the condition");
  const aftermath = AFTERMATH.exec(body);
  if (aftermath) return !REASON.test(body.slice(0, aftermath.index));
  return BARE_FAILURE.test(body) && !REASON.test(body);
}

export function heavier(a: Rating | undefined, b: Rating | undefined): Rating | undefined {
  return !a || (b && b.weight > a.weight) ? b : a;
}
