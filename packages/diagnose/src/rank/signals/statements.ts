import { type Signal, signals } from "./signal.js";

/** How programs crash, and how they say what stopped them. */
export const STATEMENTS: Signal[] = [
  ...signals("statement", 10, [
    // The CI system ended the run.
    /^No output has been received in the last|exceeded the maximum (?:time limit|log length|execution time)|^Too long with no output|execution took longer than|log length has exceeded the limit/,
  ]),
  // Composer
  ...signals("diagnostic", 9, [
    /^- \S+ .*(?:requires .* -> |could not be found in any version|conflicts with )/,
  ]),
  ...signals("exception", 9, [
    /^panic: |^fatal error: |^thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed)|^Exception in thread |^Unhandled [Ee]xception\b|^terminate called after|ERROR: \w+Sanitizer|^WARNING: DATA RACE|Kernel panic/,
    /^\*\* \([\w.]+\) |^(?:PHP )?Fatal error: |^ERROR: LoadError: |:in [`'].*': .*\([A-Z][\w:]+\)$|^Error in .+ :(?: |$)/,
  ]),
  ...signals("exception", 7.5, [
    /^(?:Caused by: |---> |Uncaught |\| )?(?:[\w$]+(?:\.|::|\\))*(?:[A-Z]\w*)(?:Error|Exception|ExceptionGroup|NotFound|Failure|Fault|Interrupt)(?: \[\w+\])?(?::|$)/,
    /^Traceback \(most recent call last\):$|^\+ Exception Group Traceback|^Exception: /,
  ]),
  ...signals("statement", 7.5, [
    /Segmentation fault|\(core dumped\)|Illegal instruction|(?<![\w-])Bus error|\bSIG(?:SEGV|ABRT|BUS|ILL)\b|\d Killed\b|^Killed$|stack overflow/,
    // Dependency solvers
    /Could not (?:resolve (?:all )?(?:dependenc|files|artifacts)|find (?:artifact|gem|compatible versions|a valid gem|package|module|method))|could not find compatible versions|unresolved dependency|requirements could not be resolved|version solving failed|failed to select a version|cannot find package|unknown revision|is not available \(for R|Unsatisfiable requirements|requires [Rr]uby version|^\[!\] \S/,
    /^\w+ Exception: |is not recognized as the name of a cmdlet|\[emerg\] |^(?:\[\d+\] )?(?:FATAL|PANIC): /,
  ]),
  ...signals("statement", 6.5, [
    /^(?:[\w./-]+: ){0,2}(?:error|fatal|fatal error|err|critical)(?: from server)?(?: ?[[(][\w -]+[\])])? ?[:!] *\S|^E: \S|^fatal: \[.*(?:FAILED|UNREACHABLE)!|^│ Error: /i,
    /\bsyntax error\b|: unbound variable|\bcannot load such file|\buninitialized constant|\bundefined (?:method|local variable|symbol|function)\b|^curl: \(\d+\)/i,
  ]),
  // A missing file is often what an earlier failure left behind.
  ...signals("statement", 5.7, [/\bNo such file or directory/i]),
  ...signals("statement", 5, [
    /^(?:[\w./-]+: )?(?:failed to|unable to|could ?n[o']t|can ?not|can't|error\b|invalid|unknown|unrecognized|unsupported|unexpected|missing|no such|illegal)/i,
    /\w(?:Error|Exception): \S|\b(?:ERROR|FATAL|[Ee]rror):\s+\S/,
    /\b(?:not found|does ?n[o']t exist|timed out|deadline exceeded|is not (?:defined|installed|set|supported|allowed|a valid|valid)|never defined|(?:access|authentication) (?:is )?(?:denied|failed))\b|^No \S+(?: \S+){0,3} found\b|\b(?:must be (?:set|provided|specified|defined|run as)|is (?:required|unset|mandatory)\.?$)/i,
  ]),
  ...signals("statement", 4, [
    /\b(?:failed (?:to|with|because|for|on)|unable to|could ?n[o']t|cannot|can't|failed:|error (?:while|when|during|\w+ing)|denied|refused|forbidden|unauthorized|rejected|crashed|died)(?!\w)/i,
  ]),
  ...signals("statement", 3, [
    /(?<!\bno|\bnone|nothing|\d) (?:missing|invalid|corrupt(?:ed)?|expired|incompatible)\.?$/i,
    /(?<![\w./=-])(?:error|failed|failure|fatal|exception|aborted)(?![\w/=-]|\.\w)/i,
  ]),
  ...signals("doubt", 3, [
    /(?<![\w./-])(?:invalid|missing|unexpected|illegal|unsupported|mismatch|conflicts?|incompatible|corrupt(?:ed)?|broken|exceed(?:s|ed)|expired|must (?:be|not|have)|should (?:be|not|have)|is required|too (?:many|long|large)|out of date|not (?:in|match|sorted)|differs?|wrong|timeout|please (?:run|commit|fix|update|add|install|set|use|remove))(?![\w/=-]|\.\w)/i,
  ]),
];
