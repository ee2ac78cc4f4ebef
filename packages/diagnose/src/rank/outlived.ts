import { stripVTControlCharacters } from "node:util";
import { focus } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import type { Candidate } from "./candidates.js";
import { NATIVE } from "./rate.js";
import { ALL_PASSED, CONNECTED, GOOD_END, QUIET_END, STOPPING } from "./signals/success.js";

const SUCCESS_REACH = 300;
const NEXT_LINES = 8;

/** Tells whether the run got over a failure: its tests passed, it connected after all, or it went on working. */
export function outlivedIn(log: Log, span: Span, all: Candidate[]): (candidate: Candidate) => boolean {
  const succeededAt = lastSuccess(log, span, all);
  const lastError = Math.max(...all.filter((one) => isLoggedReason(log, one)).map(({ index }) => index));
  return ({ kind, index, weight, known, block }) => {
    if (!["statement", "exception", "block"].includes(kind) || weight >= NATIVE.weight) return false;
    const next = block?.end ?? index + 1;
    if (next <= succeededAt) return true;
    if (!known || next >= span.end) return false;
    const last = Math.min(next + NEXT_LINES, span.end - 1);
    if (log.find(next, last, ({ body }) => CONNECTED.test(focus(body))) !== undefined) return true;
    const atWork = log.find(
      next,
      last,
      ({ severity, body }) => severity === "info" && !STOPPING.test(focus(body)),
    );
    // A warning is over if the work simply goes on, and an error if the work goes on to fail in another way.
    const isWarning = log.at(index).severity === "warning" && log.at(span.end - 1).severity === "info";
    return atWork !== undefined && (isWarning || atWork < lastError);
  };
}

function isLoggedReason(log: Log, { index, kind, isVague }: Candidate): boolean {
  const { severity } = log.at(index);
  return kind === "statement" && !isVague && (severity === "fatal" || severity === "error");
}

/** The last line near the end that says that something went well, or -1. */
function lastSuccess(log: Log, span: Span, all: Candidate[]): number {
  const isQuiet = all.every(
    ({ kind }) => kind !== "announcement" && kind !== "test" && kind !== "diagnostic",
  );
  // A failure may quote the success that it waited for.
  const failed = new Set(all.filter(({ kind }) => kind !== "doubt").map(({ index }) => index));
  if (isQuiet && !failed.has(span.end - 1) && QUIET_END.test(focus(log.at(span.end - 1).body)))
    return span.end - 1;
  for (let index = span.end - 1; index >= Math.max(span.start, span.end - SUCCESS_REACH); index--) {
    // Reading each of these lines properly would double the time of a diagnosis.
    const text = stripVTControlCharacters(log.raw(index).slice(-300)).trim();
    if ((ALL_PASSED.test(text) || GOOD_END.test(text)) && !failed.has(index)) return index;
  }
  return -1;
}
