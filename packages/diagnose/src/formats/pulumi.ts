import type { Finding } from "../finding/finding.js";
import type { Format } from "./format.js";
import { endOfRun, range } from "./shared/margin.js";
import { readOutputAt } from "./shared/output.js";
import { WEIGHT } from "./shared/weights.js";

const RESOURCE = /^([\w-]+:[\w:/.-]+ \(.*\)):$/;
const AFTER = /^(?:Resources|Outputs|Duration):/;
const ERROR = /^error: (?!(?:update|preview) failed$)/;
const MAX_LINES = 1000;

/** Pulumi's diagnostics, which are listed by resource. */
export const pulumi: Format = {
  marks: ["Diagnostics:"],
  blockAt(log, start, inner) {
    if (!RESOURCE.test(log.at(start + 1).body)) return undefined;
    const end = endOfRun(log, start + 1, MAX_LINES, (at) => !AFTER.test(log.at(at).body));
    const index = range(start, end).find((at) => ERROR.test(log.at(at).body));
    if (index === undefined) return undefined;
    const read = (): Finding => {
      const heading = log.find(index, start, ({ body }) => RESOURCE.test(body)) ?? start;
      const last = endOfRun(log, index, end - index, (at) => !RESOURCE.test(log.at(at).body));
      const lines = range(heading + 1, last).filter((at) => !/^error: \w+ failed$/.test(log.at(at).body));
      const cause = readOutputAt(log, lines, inner, (at) => log.at(at).text.replace(/^ {4}/, ""));
      return { message: `${log.at(heading).body.slice(0, -1)} failed`, cause };
    };
    return { start, end, failure: { index, weight: WEIGHT.reason, read } };
  },
};
