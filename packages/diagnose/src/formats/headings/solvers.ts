import { mistake } from "../../failures/outlooks.js";
import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";

const PROBLEM = /^(?:(?:Error|error): .{0,80})?Problem(?: \d+)?: (?:\d+: )?/;
// A solver lists each step from the request to what blocks it. These are the last steps, most telling first.
const BLOCKERS = [
  /nothing provides/,
  /is filtered out|does not have a compatible/,
  /cannot install both|conflicts with/,
];
const SOLVERS_WORDS =
  /nothing provides|-\d\S{0,80} (?:requires|conflicts with) |^conflicting requests|cannot install (?:both|the best)|protected packages/;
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
    if (!problem || !steps.some(({ message }) => SOLVERS_WORDS.test(message))) return undefined;
    // dnf goes on after a problem with modules, and without what it cannot upgrade.
    const isModular = log.at(first - 2).body.startsWith("Modular dependency problem");
    if (isModular || log.find(end, end + MAX_LINES, ({ body }) => body === "Complete!"))
      return { start: first, end };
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
    const hasError = /^(?:E|Error): /.test(log.at(end).body);
    const heading = { message: log.at(hasError ? end : index).body.replace(/:$/, "") };
    return blockOf(index, hasError ? end + 1 : end, first.index, withReasons(heading, [first, ...others]));
  },
};

/** pip's list of who needs which version, between two errors that name no version. */
export const pipConflict: Format = {
  marks: ["The conflict is caused by:"],
  blockAt(log, index) {
    const end = endOfRun(log, index + 1, MAX_LINES, (at) =>
      / (?:depends on|requested) /.test(log.at(at).body),
    );
    if (end === index + 1) return undefined;
    const demands = range(index + 1, end).map((at) => log.at(at).body);
    const message = `these package versions have conflicting dependencies: ${demands.join("; ")}`;
    return blockOf(index, end, index + 1, { message });
  },
};

function blockOf(start: number, end: number, index: number, finding: Finding): Block {
  return { start, end, failure: { index, weight: WEIGHT.reason, read: () => finding } };
}
