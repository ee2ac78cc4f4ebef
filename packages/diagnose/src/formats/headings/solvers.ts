import { mistake } from "../../failures/outlooks.js";
import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { WEIGHT } from "../shared/weights.js";

const PROBLEM = /^(?:(?:Error|error): .{0,80})?Problem(?: \d+)?: (?:\d+: )?/;
// A solver lists each step from the request to what blocks it. These are the last steps, most telling first.
const BLOCKERS = [
  /nothing provides/,
  /is filtered out|does not have a compatible/,
  /cannot install both|conflicts with/,
];
const SAYS_NOTHING = /^(?:conflicting requests|cannot install the best|package \S+ is filtered)/;
const HINT =
  "Enable the repository that has what is missing, or choose versions that were built for this release.";
const DEPENDS = /^(?:\S+ : )?(?:(?:Pre-?)?Depends|Breaks|Conflicts|Recommends): | but it is | or$/;
const MAX_LINES = 200;

/** What the solver of dnf, rpm-ostree or zypper could not do. */
export const rpmProblems: Format = {
  marks: ["Problem"],
  blockAt(log, index) {
    if (!PROBLEM.test(log.at(index).body)) return undefined;
    const belongs = (at: number): boolean =>
      PROBLEM.test(log.at(at).body) || log.at(at).body.startsWith("- ");
    const above =
      log.find(index, index - MAX_LINES, (_, at) => !belongs(at)) ?? Math.max(-1, index - MAX_LINES);
    const first = log.find(above + 1, index, ({ body }) => PROBLEM.test(body)) ?? index;
    const end = endOfRun(log, index + 1, MAX_LINES, belongs);
    const stepsEnd = endOfRun(log, first + 1, MAX_LINES, (at) => log.at(at).body.startsWith("- "));
    const steps = range(first, stepsEnd).map((at) => ({
      message: log.at(at).body.replace(PROBLEM, "").replace(/^- /, ""),
      index: at,
    }));
    const [problem, second] = steps;
    if (!problem || !steps.some(({ message }) => /provide|requires|conflict|install|package/.test(message)))
      return undefined;
    // dnf skips what it cannot upgrade, and goes on.
    if (log.find(end, end + MAX_LINES, ({ body }) => body === "Complete!")) return { start: first, end };
    const blockers = BLOCKERS.map((words) => steps.find(({ message }) => words.test(message)));
    const root =
      blockers.find(Boolean) ?? (SAYS_NOTHING.test(problem.message) ? second : undefined) ?? problem;
    const cause = { ...root, advice: { ...mistake, hint: HINT } };
    const hasHeading = /^(?:error|failed to resolve)\b/i.test(log.at(first - 1).body);
    const read = (): Finding => (root === problem ? cause : { ...problem, cause });
    return {
      start: hasHeading ? first - 1 : first,
      end,
      failure: { index: root.index, weight: WEIGHT.reason, read },
    };
  },
};

/** yum names a package, and below it what that requires. */
export const yumRequires: Format = {
  marks: ["Error: Package: "],
  blockAt(log, index) {
    const requires = log.at(index + 1).body;
    if (!requires.startsWith("Requires: ")) return undefined;
    const message = `${log.at(index).body.replace("Error: Package: ", "")} ${requires}`;
    return blockOf(index, index + 2, index + 1, { message, advice: { ...mistake, hint: HINT } });
  },
};

/** apt's list of what it cannot install, which says more than the error below it. */
export const aptUnmet: Format = {
  marks: ["have unmet dependencies:", "Unsatisfied dependencies:"],
  blockAt(log, index) {
    const end = endOfRun(log, index + 1, MAX_LINES, (at) => DEPENDS.test(log.at(at).body));
    const [first, ...others] = range(index + 1, end).map((at) => ({ message: log.at(at).body, index: at }));
    if (!first) return undefined;
    const message = log.at(index).body.replace(/:$/, "");
    const finding = others.length > 0 ? { message, errors: [first, ...others] } : { message, cause: first };
    return blockOf(index, isError(log, end) ? end + 1 : end, first.index, finding);
  },
};

function isError(log: Log, index: number): boolean {
  return /^(?:E|Error): /.test(log.at(index).body);
}

function blockOf(start: number, end: number, index: number, finding: Finding): Block {
  return { start, end, failure: { index, weight: WEIGHT.reason, read: () => finding } };
}
