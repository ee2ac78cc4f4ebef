import type { Log } from "../../lines/log.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { WEIGHT } from "../shared/weights.js";

const RECAP = "PLAY RECAP";
const TOTALS = / : ok=\d+ /;
const SOME_FAILED = /(?:unreachable|failed)=[1-9]/;
const MAX_HOSTS = 500;
const MAX_RUNS = 10;

/** The totals at the end of a run, which at most say that it failed. */
export const ansibleRecap: Format = {
  marks: [RECAP],
  blockAt(log, start) {
    const { end, failed } = recapAt(log, start);
    if (failed === undefined) return { start, end };
    const read = () => ({ message: log.at(failed).body });
    return { start, end, failure: { index: failed, weight: WEIGHT.announcement, read } };
  },
};

/** Whether the run that a line is part of ended with no host failed, so that it got over whatever failed there. */
export function endedWell(log: Log, index: number): boolean {
  let next = -1;
  for (let runs = 0; runs < MAX_RUNS; runs++) {
    const earlier = log.lastHolding(RECAP, index, next < 0 ? log.length : next);
    if (earlier < 0) break;
    next = earlier;
  }
  if (next < 0) return false;
  const { end, failed } = recapAt(log, next);
  return end > next + 1 && failed === undefined;
}

function recapAt(log: Log, start: number): { end: number; failed?: number } {
  const end = endOfRun(log, start + 1, MAX_HOSTS, (at) => TOTALS.test(log.at(at).text));
  return { end, failed: range(start + 1, end).find((at) => SOME_FAILED.test(log.at(at).text)) };
}
