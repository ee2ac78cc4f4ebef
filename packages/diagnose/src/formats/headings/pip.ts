import type { Finding } from "../../finding/finding.js";
import type { Format } from "../format.js";
import { range } from "../shared/margin.js";
import { readOutputAt } from "../shared/output.js";
import { WEIGHT } from "../shared/weights.js";

const OPENS = /\[\d+ lines of output\]$|Complete output \(\d+ lines\):$/;
const CLOSES = /^(?:\[end of output\]|-{40})$/;
const HEADING = /did not run successfully|Command errored out/;
const PACKAGE = /^(?:Collecting|Building wheel for|Running setup\.py install for|Processing) (\S+)/;
const MAX_LINES = 5000;
const REACH = 40;

/** The output of a build that pip ran. It says more than the errors that pip adds. */
export const pipSubprocess: Format = {
  marks: ["lines of output]", "Complete output ("],
  blockAt(log, index, inner) {
    if (!OPENS.test(log.at(index).body.slice(-60))) return undefined;
    const close = log.find(index + 1, index + MAX_LINES, ({ body }) => CLOSES.test(body));
    const end = close ?? Math.min(log.length, index + MAX_LINES);
    const start = log.find(index - 1, index - 5, ({ body }) => HEADING.test(body)) ?? index;
    // An older pip goes on to install it in another way.
    if (log.find(end, end + REACH, ({ body }) => body.startsWith("Successfully installed ")))
      return { start, end };
    const read = (): Finding => {
      const named = log.find(start, start - REACH, ({ body }) => PACKAGE.test(body));
      const name = named === undefined ? "a package" : PACKAGE.exec(log.at(named).body)?.[1];
      const indent = new RegExp(`^ {0,${Math.max(0, log.indentOf(close ?? index + 1))}}`);
      const textAt = (at: number): string => log.at(at).text.replace(indent, "");
      return {
        message: `pip could not build ${name}`,
        cause: readOutputAt(log, range(index + 1, end), inner, textAt),
      };
    };
    return { start, end, failure: { index, weight: WEIGHT.reason, read } };
  },
};
