import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import type { Format } from "../format.js";
import { range } from "../shared/margin.js";
import { readOutputAt } from "../shared/output.js";
import { WEIGHT } from "../shared/weights.js";

const FAILED =
  /(?:process "(.*)" did not complete successfully|executor failed running \[(.*)\]): exit code: (\d+)/;
const STEP_FAILED = /(?:^| )(#\d+) ERROR: /;
const RECAP = /^> \[.*:$/;
const ELAPSED = /^(?:#\d+ )?\d+\.\d+(?: |$)/;
// The exit code of a step that was killed says more than its output.
const KILLED = "137";
const RECAP_REACH = 80;
const OUTPUT_REACH = 1500;

/** A step of a Docker build that failed. Its own output is the reason. */
export const buildKit: Format = {
  marks: ["did not complete successfully", "executor failed running"],
  blockAt(log, index, inner) {
    const [, quoted, listed, code] = FAILED.exec(log.at(index).body.slice(-4000)) ?? [];
    if (!code || code === KILLED) return undefined;
    const recap = log.find(index - 1, index - RECAP_REACH, ({ body }) => RECAP.test(body));
    const step = log.find(index, (recap ?? index) - RECAP_REACH, ({ shown }) => STEP_FAILED.test(shown));
    const streamed = step === undefined ? [] : linesOfStep(log, step);
    const repeated = recap === undefined ? [] : linesOfRecap(log, recap, index);
    // The recap has only the last ten lines.
    const output = streamed.length >= repeated.length ? streamed : repeated;
    if (output.length === 0) return undefined;
    const command = (quoted ?? listed ?? "").replace(/^\/bin\/\w+ -c /, "");
    const read = (): Finding => ({
      message: `a build step exited with ${code}: ${command}`,
      cause: readOutputAt(log, output, inner, (at) => log.at(at).text.replace(ELAPSED, "")),
    });
    const start = Math.min(output[0] ?? index, step ?? index);
    return { start, end: index + 1, failure: { index, weight: WEIGHT.reason, read } };
  },
};

/** Steps run side by side, so their lines are mixed. */
function linesOfStep(log: Log, failed: number): number[] {
  const isOwn = new RegExp(`(?:^| )${STEP_FAILED.exec(log.at(failed).shown)?.[1]} \\d+\\.\\d+ `);
  return range(Math.max(0, failed - OUTPUT_REACH), failed).filter((at) =>
    isOwn.test(log.at(at).shown.slice(0, 80)),
  );
}

function linesOfRecap(log: Log, recap: number, limit: number): number[] {
  return range(recap + 1, log.find(recap + 1, limit, ({ body }) => body === "------") ?? limit);
}
