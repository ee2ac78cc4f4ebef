import { LOUDEST } from "../lines/cues.js";
import type { Line } from "../lines/line.js";
import type { Log, Span } from "../lines/log.js";
import { anyOf } from "../patterns.js";

// How a CI system ends a step that failed.
const STEP_FAILED = anyOf({
  travis: /^The command "(.*)" (?:failed and )?exited with [1-9]/,
  travisAfterSeveralLines: /^(?!The command)[^"]*" (?:failed and )?exited with [1-9]/,
  githubActions: /^Process completed with exit code [1-9]/,
  gitlab: /^ERROR: Job failed/,
});
// Spares reading each loud line of a log that has many.
const MARKER = /exited with|with exit code|Job failed/;
const MAX_STEPS = 5;
const MAX_MESSAGE_LINES = 200;

/** The steps that a CI system marked as failed. What was logged outside them did not fail the run. */
export function failedSteps(log: Log): Span[] {
  const steps: Span[] = [];
  for (let end = 0; end < log.length && steps.length < MAX_STEPS; end++) {
    const marker =
      log.marks.weights[end] === LOUDEST && MARKER.test(log.raw(end)) && STEP_FAILED.exec(log.at(end).body);
    if (marker) steps.push({ start: startOf(log, marker[1], steps.at(-1)?.end ?? 0, end), end: end + 1 });
  }
  return steps;
}

/** What a short message has in Markdown's fences. The prose around them may mention any failure. */
export function fencedIn(log: Log): Span | undefined {
  if (log.length > MAX_MESSAGE_LINES) return undefined;
  const isFence = ({ shown }: Line): boolean => /^```\w*$/.test(shown);
  const [first, last] = [log.find(0, log.length, isFence), log.find(log.length - 1, 0, isFence)];
  return first !== undefined && last !== undefined && first < last
    ? { start: first + 1, end: last }
    : undefined;
}

function startOf(log: Log, command: string | undefined, earliest: number, end: number): number {
  const echo = command
    ? [`$ ${command.slice(0, 40).trimEnd()}`]
    : ["##[group]Run ", 'Executing "step_script"'];
  for (const opener of [...echo, "travis_time:start", '" exited with 0.']) {
    const start = log.lastHolding(opener, earliest, end);
    if (start >= 0) return start;
  }
  return earliest;
}
