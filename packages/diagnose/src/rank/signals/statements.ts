import { pattern } from "../../patterns.js";
import { REASON } from "./reason.js";
import { type Signal, signals } from "./signal.js";

const BEFORE_TYPE = /Caused by: |---> |Uncaught |\| /;
const NAMESPACE = /\w+(?:[.$\\]|::)/;
const ERROR_TYPE = /[A-Z]\w*(?:Error|Exception|ExceptionGroup|NotFound|Failure|Fault|Interrupt)/;
const PROGRAM = /[\w./-]+: /i;
const ERROR_LABEL = /error|fatal|fatal error|err|critical|\w+ error(?=:)/i;
const OPENS_COMPLAINT = {
  inability: /failed to|unable to|could ?n[o']t|can ?not|can't|error\b/i,
  badValue: /invalid|unknown|unrecognized|unsupported|unexpected|missing|no such|illegal/i,
};
const FAILING = {
  inability: /failed (?:to|with|because|for|on)|failed:|unable to|could ?n[o']t|cannot|can't/i,
  mishap: /error (?:while|when|during|\w+ing)|crashed|died/i,
  refusal: /denied|refus(?:ed|ing)|forbidden|unauthorized|rejected/i,
};
const DEMAND = /timeout|please (?:run|commit|fix|update|add|include|install|set|use|remove)/i;

/** How programs crash, and how they say what stopped them. */
export const STATEMENTS: Signal[] = [
  ...signals("statement", 10, [
    // The CI system ended the run.
    {
      travis:
        /^No output has been received in the last|exceeded the maximum (?:time limit|log length|execution time)/,
      circleCi: /^Too long with no output/,
      gitlab: /execution took longer than|log length has exceeded the limit/,
    },
  ]),
  // Composer
  ...signals("diagnostic", 9, [
    /^- \S+ .*(?:requires .* -> |could not be found in any version|conflicts with )/,
  ]),
  ...signals("exception", 9, [
    {
      go: /^panic: |^fatal error: |^WARNING: DATA RACE/,
      rust: /^thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed)/,
      java: /^Exception in thread /,
      dotnet: /^Unhandled [Ee]xception\b/,
      cpp: /^terminate called after|(?:ERROR|WARNING): \w+Sanitizer/,
      linux: /Kernel panic/,
    },
    /^\*\* \([\w.]+\) |^(?:PHP )?Fatal error: |^ERROR: LoadError: |:in [`'].*': .*\([A-Z][\w:]+\)$|^Error in .+ :(?: |$)/,
  ]),
  ...signals("exception", 7.5, [
    pattern`^${BEFORE_TYPE}?${NAMESPACE}*${ERROR_TYPE}(?: \[\w+\])?:|^${BEFORE_TYPE}?${NAMESPACE}+${ERROR_TYPE}$`,
    /^Traceback \(most recent call last\):$|^\+ Exception Group Traceback|^Exception: /,
  ]),
  ...signals("statement", 7.5, [
    /Segmentation fault|\(core dumped\)|Illegal instruction|(?<![\w-])Bus error|\bSIG(?:SEGV|ABRT|BUS|ILL)\b|\d Killed\b|^Killed$|stack overflow/,
    // Dependency solvers
    {
      gradle: /Could not resolve (?:all )?(?:dependenc|files|artifacts)/,
      several: /Could not find (?:artifact|gem|compatible versions|a valid gem|package|module|method)/,
      bundler: /could not find compatible versions|requires [Rr]uby version/,
      sbt: /unresolved dependency/,
      composer: /requirements could not be resolved/,
      poetry: /version solving failed/,
      cargo: /failed to select a version/,
      go: /cannot find package|unknown revision/,
      r: /is not available \(for R/,
      julia: /Unsatisfiable requirements/,
      cocoaPods: /^\[!\] \S/,
    },
    /^\w+ Exception: |is not recognized as the name of a cmdlet|\[emerg\] |^(?:\[\d+\] )?(?:FATAL|PANIC): /,
  ]),
  ...signals("statement", 6.5, [
    {
      labelled: pattern`^${PROGRAM}{0,2}${ERROR_LABEL}(?: from server| response from daemon)?(?: \d+)?(?: ?[[(][\w -]+[\])])?(?: at line \d+)? ?[:!] *\S`,
      apt: /^E: \S/i,
      ansible: /^fatal: \[.*(?:FAILED|UNREACHABLE)!/i,
      terraform: /^│ Error: /i,
      aws: /^An error occurred \(\w+\)/i,
      kubernetes: /" is (?:invalid|forbidden):/i,
    },
    {
      shell: /\bsyntax error\b|: unbound variable/i,
      ruby: /\bcannot load such file|\buninitialized constant/i,
      undefinedName: /\bundefined (?:method|local variable|symbol|function)\b/i,
      curl: /^curl: \(\d+\)/i,
    },
  ]),
  ...signals("statement", 6, [
    // An error's code, as in ORA-00942, and the words of Perl's `die`
    /^[A-Z]{2,8}-?\d{4,8}: \S|^(?!.*[Dd]eprecated).+ at \S+ line \d+\.$/,
    /\b(?:ERROR|FATAL|PANIC|CRITICAL)\b[\]:]? +[^\s=]+ \S|\b[Ff]atal error\b|Error response from daemon: /,
  ]),
  // A missing file is often what an earlier failure left behind.
  ...signals("statement", 5.7, [/\bNo such file or directory/i]),
  ...signals("statement", 5, [
    pattern`^${PROGRAM}?${OPENS_COMPLAINT}`,
    // A place in a file of settings, and Go's failed request
    [pattern`^\S+:? line \d+: .{0,40}${REASON}`, /^(?:Get|Post|Put|Head|Patch|Delete) "http\S+": /i],
    /\w(?:Error|Exception): \S|\b(?:ERROR|FATAL|[Ee]rror):\s+\S/,
    {
      absent: /\b(?:not found|does ?n[o']t exist|never defined)\b|^No \S+(?: \S+){0,3} found\b/i,
      late: /\b(?:timed out|deadline exceeded)\b/i,
      unfit: /\bis not (?:defined|installed|set|supported|allowed|a valid|valid)\b/i,
      denied: /\b(?:access|authentication) (?:is )?(?:denied|failed)\b/i,
      needed: /\b(?:must be (?:set|provided|specified|defined|run as)|is (?:required|unset|mandatory)\.?$)/i,
    },
  ]),
  ...signals("exception", 4.5, [pattern`^${BEFORE_TYPE}?${ERROR_TYPE}$`]),
  ...signals("statement", 4, [pattern`(?<!\b0 )\b${FAILING}(?!\w)`]),
  ...signals("statement", 3, [
    /(?<!\bno|\bnone|nothing|\d) (?:missing|invalid|corrupt(?:ed)?|expired|incompatible)\.?$/i,
    /(?<![\w./=-])(?:error|failed|failure|fatal|exception|aborted)(?![\w/=-]|\.\w)/i,
  ]),
  ...signals("doubt", 3, [pattern`${REASON}(?<!^[\w ]{1,30}: +\w+$)`]),
  ...signals("doubt", 2, [pattern`(?<![\w./-])${DEMAND}(?![\w/=-]|\.\w)`]),
];
