import { anyOf, pattern } from "../../patterns.js";

const ENDED = /\b(?:exit(?:ed|ing)?|returned|failed|finished|completed|ended|terminated)(?: with)?(?: an?)?/i;
const CODE_LABEL = /(?: non-?zero| error| exit| return| abnormally){0,3}[ -]?(?:code|status|value)?[:= ]+/i;
const NOT_ZERO = /['"(]?-?[1-9]\d*['")]?/i;
const WORK =
  /build|tests?|compil\w+|job|task|command|script|installation|check|lint\w*|run|process|step|some tests|test run|test suite/i;
const HAS_FAILED = /(?:has |have )?(?:failed|failure|error|errored|aborted|did not complete successfully)/i;
const HOW = / in [\w .]+| with an exception| after .*|\. +See above.*/i;
const TOTALS =
  /Tests?(?: run| Suites| Files| result| summary)?|Executed|Ran|Failed|Finished|Found|Result|Summary|Total|Specs/i;
const SOME_FAILED =
  /\b[1-9]\d* (?:\w+ )?(?:fail\w+|errors?|problems?|offenses?)\b(?! (?:to|while|occurred)\b)/i;

/** Lines that say that something failed, and not why. */
export const ANNOUNCEMENT = anyOf({
  exitCode: pattern`${ENDED}${CODE_LABEL}${NOT_ZERO}(?: exit status| during .*)?[.)]*$`,
  exitStatus: /\bExitFailure \d|non-zero exit (?:status|code)\W*$|gave return code|^Exit status \d/i,
  workFailed: pattern`^(?:\w+: |\*\* |=+> )?(?:the )?${WORK}s? ${HAS_FAILED}${HOW}?[\s.!:*]*$`,
  command: /\bCommand failed(?:\.|: .*| with (?:status|exit code).*)?$|\bgiving up\b[^:]*$/i,
  heading:
    /^\W*(?:FAIL(?:ED|URES?)?|ERRORS?|Failed (?:tests|examples)|Tests in error|Aborted|Aborting|Failing tests)\W*$/i,
  // curl has said which file, and why, in a warning.
  curl: /^curl: \(23\) Fail/i,
  // The complaint comes before the usage text.
  usage: /^(?:usage|synopsis):(?: |$)/i,
  travis: /^The command .* (?:exited with|failed)|^Done\. Your build exited|^Your build has been stopped/i,
  make: /\*\*\* (?:\[.*\] (?:Error|Fehler)|Waiting for unfinished)|recipe for target .* failed|not remade because of errors|^NMAKE : /i,
  ninja: /^ninja: build stopped|^FAILED: \S+\.o\b/i,
  cmake: /Configuring incomplete|tests? failed out of|^Errors while running/i,
  gradle:
    /^(?:> Task )?:\S+ FAILED$|^Execution failed for task|^A problem (?:occurred|was found) \w+ |^\* (?:What went wrong|Try)/i,
  maven: /\.{4} ?FAILURE \[|^Failed to execute goal .*(?:Compilation failure|Command execution failed)/i,
  sbt: /Tests unsuccessful|TestsFailedException|^Total time: /i,
  xcode: /The following build commands failed/i,
  cargo:
    /^error: (?:aborting due to|could not compile|test failed|build failed|failed to compile|process didn't exit)/i,
  compilers: /linker command failed|compilation (?:failed|terminated|aborted)|^== Compilation error/i,
  warningsAsErrors: /treated as errors$|while using the --warnings-as-errors|, treat(?:ing|ed) as errors?\b/i,
  tex: /Fatal error occurred, no output|^! (?:Emergency stop|Bailing out)|^Latexmk: Errors|^Collected error summary/i,
  r: /^Execution halted|^Status: \d+ (?:ERROR|WARNING)/i,
  // Totals
  summary: pattern`^(?:\W*|${TOTALS}\b[^/]{0,80}?)${SOME_FAILED}`,
  errorsFound: /^(?:Found )?\w+ (?:errors?|warnings?)(?: and \d+ \w+)?(?: generated| found)?\.?$/i,
  withErrors:
    /\b(?:found|with|due to|detected|has|had) [1-9]\d* (?:\w+ )?(?:errors?|failures?|problems?|issues?|violations?)\W*$/i,
  ofTests:
    /^\d+ (?:tests?|examples?|runs?|specs?|files?|scenarios?|passed|doctests?)\b.*\b(?:fail|error|offense)/i,
  counts: /\b(?:Failures|Errors|Failed)[:=]? ?\d+[,.)]|^\W*(?:failed|failure)\W+\d+ \w+|\d+ TESTS? FAILED/i,
  suite: /There (?:are|were) (?:test failures|failing tests)|^Test suite failure for |\bunit tests failed$/i,
  tap: /^(?:# )?(?:fail(?:ed)?|error|tests failed):? +\d+(?!\d* \(\w{5}\)|\d*: )/i,
  perl: /^Failed \d+\/\d+ |Looks like you failed|^Result: FAIL|^Dubious, test returned/i,
  goTest: /^FAIL\s+\S+(?:\s+[\d.]+s|\s+\[\w+ failed\]| \([\d. ]+s\))?$/i,
  testRunners: /^FAILED \(|^FAILED TEST SUMMARY|: Executed \d+ of \d+ .*FAILED/i,
  linters: /^Issues :-\(|^Total: [1-9]\d* warning|did not pass validation/i,
  ansible: /^\S+ +: ok=\d+ .*failed=[1-9]/i,
  // About a package's own script
  pip: /^× .*(?:did not run successfully|Encountered error while)/i,
  pipCode: /^error: (?:subprocess-exited|metadata-generation-failed|legacy-install-failure)/i,
  dpkg: /^dpkg: error processing .*\):$|^Errors were encountered while processing:$/i,
  apt: /Sub-process \S+ returned an error code|^Some index files failed/i,
  npm: /\bELIFECYCLE\b|^Failed at the \S+ .*script|^(?:code|errno) \S+$|^\S+@\S+ [\w:-]+: `|^Lifecycle script .* failed/i,
  tox: /InvocationError|: commands failed/i,
  taskRunners: /^rake aborted!|Aborted due to warnings|Task "\S+" failed|' errored after/i,
  jenkins: /^Finished: (?:FAILURE|ABORTED|UNSTABLE)$|marked build as failure|skipped due to earlier failure/i,
  // Systems
  crashed: /^Aborted(?: \(core dumped\))?$/i,
  unitExited: /Main process exited, code=exited, status=(?:\d{1,2}|255)\/|Failed with result 'exit-code'/i,
  unitFailed:
    /^(?:\[FAILED\] )?Failed to start [^:]*\.$|entered failed state|Job for \S+ failed because the control/i,
  podReason:
    /^Error: (?:ErrImagePull|ImagePullBackOff|ImageInspectError|RegistryUnavailable|SignatureValidationFailed)$/i,
  backOff: /Back-off (?:restarting failed|pulling image "[^"]*"$)/i,
  git: /Could not read from remote repository|remote end hung up unexpectedly|^error: failed to push some refs/i,
  tar: /Error is not recoverable|Exiting with failure status/i,
});

const NO_FAILURES = {
  inWords: /\b(?:0|[Nn]o|[Ww]ithout) (?:tests? )?(?:[Ee]rrors|[Ee]rror\(s\)|[Ff]ail(?:ed|ures?)|problems)\b/,
  asField:
    /\b(?:[Ff]ail(?:ures|ed)?|[Ee]rrors?|FAIL|ERROR)"?[:= ] *(?:0|(?:null|none|nil|false)(?! [a-z]+ ))\b(?![./])/,
};
const SOME_FAILURES =
  /\b[1-9]\d* (?:[Ff]ail|[Ee]rror|warning)|(?:Failures|Errors|Failed|FAILED): [1-9]|failed=[1-9]/;
const HARMLESS_START = {
  // Tests that passed or were skipped
  passed: /\[?[✓✔√]|ok\b|PASS(?:ED)?\b|Passed\b|SKIP|XFAIL|\[ *(?:OK|ok|xfail|skip|RUN|PASS(?:ED)?|\+) *\]/,
  running:
    /--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|Test Case .* (?:started|passed)|TEST \d+\/\d+ \[[^\]]*\]$/,
  // Commands, progress and probes
  echoed: /(?:\$|\++|>>>) (?!Exception Group)/,
  docker: /Step \d+\/\d+ :|#\d+ \[|RUN |Unable to find image .* locally/,
  probe: /checking |-- (?:Looking|Performing|Check|Could NOT find)/,
  compiling: /(?:\S+ +> )?(?:\[ *\d+ of \d+\] )?Compiling /,
  compiler: /(?:\S*\/)?(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+|libtool:) .*-[Wco]/,
  installing: /Downloading |Downloaded|Installing [^:]*$|Fetching |Collecting |Requirement already/,
  apt: /Unpacking |Setting up |Selecting |Preparing |Get:\d|Hit:\d|Ign:\d/,
  files: /[Cc]opying (?!system image from|config: |layer: )|creating (?!.*: )|inflating: |extracting: /,
  flag: /--?[a-z][\w-]*(?:[ =,]{1,2}[^\s,]+){0,3} {2,}\S/,
  // Stack frames and quoted source
  frame: /at |File "|#\d+ +(?:0x|\/)|\S+:\d+: in \S+$|\.\.\. \d+ (?:more|common)|--- End of (?:inner|stack)/,
  rubyFrame: /from \S+:\d+|# \S+:\d+:in |\S+:\d+:in [`'][^']*'$/,
  diff: /[-+] {3,}\S/,
  gutter: /\d* *\| (?!ERROR +\|)|> *\d+ \||> {3,}\S/,
  source: /raise |throw |(?:if|def|return|except|catch|try|import|func|function|echo)\b.*[:;{})]$|\/\/|\/\*/,
  // What is printed with every failure
  npmSystem: /(?:Linux|Darwin|Windows_NT|System \w+) \d|(?:node|npm) +(?:-v |v)\d/,
  npmCommand: /(?:argv|command) "|(?:cwd|path) \/|npm (?:owner ls|bugs) /,
  advice: /Please make sure you have the correct|Run with --|See (?:also|")|(?:= )?(?:note|help|hint): /,
  heading: /Error Trace:|\+ (?:CategoryInfo|FullyQualifiedErrorId)|Tasks: TOP/,
  // Prose in a rule or a manifest, and `git log --oneline`
  prose: /(?:summary|runbook\w*|description|expr): |[\da-f]{7,12} (?:\(.*\) )?[A-Z][a-z]+ /,
  postgres: /(?:STATEMENT|HINT|CONTEXT|QUERY|DETAIL): {2}/,
  journalCatalogue:
    /░░|-- (?:Subject:|Defined-By:|Support:|Unit \S+ has |The (?:result|unit|job|process)|An? \S+ (?:job|process))/,
  ansibleRetry: /FAILED - RETRYING: /,
  emptyField: /\w+_(?:Error|error|Errno):$/,
  // Seen in healthy runs
  debian: /(?:debconf|dpkg-preconfigure|update-alternatives|update-rc\.d|invoke-rc\.d): /,
};

/** Lines that use the words of failure without reporting one. */
export const HARMLESS = anyOf({
  byItsStart: pattern`^${HARMLESS_START}`,
  outcome: /(?:\.\.\.? ?|\s{2})(?:ok|OK|yes|no|done|skipped|ignored|Passed.*|not found)$/,
  passed:
    /: +OK(?: \([\d.]+m?s\))?$|\s(?:PASSED|SKIPPED|XFAIL|xfail)\b|:(?:PASS$|IGNORE:)|exited with 0\.$|^0 errors?\b/,
  nothingFailed: pattern`${NO_FAILURES}(?<=^(?!.*${SOME_FAILURES}).*)`,
  npmLog: /npm-debug\.log$|\/_logs\/|complete log of this run|additional logging output|support request/,
  npmAuthor: /get their info via|open an issue for this|Tell the author that|Make sure you have the latest/,
  npmExcuse: /not with npm itself|If you do, this is most|not a problem with npm|most likely a problem with/,
  maven: /To see the full stack trace|Re-run Maven|\[Help \d\] http/,
  readMore:
    /for documentation about this|^[^:]{0,60}(?:: )?For more information|RUST_BACKTRACE|See full trace|Check the details on how to adjust/,
  pythonChain: /During handling of the above|was the direct cause of/,
  inHealthyRuns: /cannot set terminal process group|cannot change locale|SKIPPING OPTIONAL|favicon\.ico/,
  postgresRecovery: /invalid record length at /,
});

export const WARNINGS_FAIL =
  /warnings? (?:\w+ ){0,3}as errors?|warnings-as-errors|, treat(?:ing|ed) as errors?/i;

export const WARNING =
  /^(?:\S+ ){0,2}?\W?(?:warn(?:ing)?|deprecat\w+|notice)\b|^W: |\wWarning: |:{1,2} ?warning\b/i;

/** Warnings that healthy runs give too. */
export const ROUTINE = anyOf({
  future:
    /deprecat|obsolete|will be (?:removed|ignored|patched)|future (?:version|release)|no longer supported/i,
  advice:
    /recommended|insecure|consider |this (?:could|may|might|can) |may (?:fail|result|cause)|vulnerabilit/i,
  source: /\[-W[\w=-]+\]|\bunused\b|^\S+:\d+(?::\d+)?: ?warning/i,
});

/** Errors that are printed on the way, and that stop nothing. */
export const BY_THE_WAY = anyOf({
  system: /^find: .*Permission denied$|^sudo: unable to resolve host|^ACPI (?:BIOS )?Error/i,
  caches: /failed to configure registry cache importer/i,
  telemetry: /failed to (?:export|upload|send) (?:traces|spans|metrics|telemetry)|traces export: /i,
});

/** What to do or to read, which follows a failure and is not one. */
export const ADVICE =
  /^\W*(?:To \w+ |Try |See |For (?:more|help|details)|Use |Re-?run |You (?:can|may|might) |Did you mean|Learn more|Visit |If |Thank)/;

export const RETRIED =
  /retrying|will retry|will be retried|retry(?: in| \d| #)|try(?:ing)? again in|trying again|reconnecting|attempt \d+(?:\/| of )\d+/i;
const IGNORED = /ignor(?:ed|ing)|non-?fatal|continuing|falling back|skipping|allowed to fail|optional/i;

/** Said of an error that the program carried on from. */
export const SURVIVED = pattern`\b(?:${RETRIED}|${IGNORED})\b`;

/** The same, said on a line of its own. */
export const GOES_ON =
  /^\W*(?:retrying|will retry|trying again|reconnecting|ignoring|falling back|continuing)\b[^:]*$/i;

export const SUCCESS =
  /\b(?:succe(?:ss|eded)\w*|done|completed?|connected|established|ready|passed|finished|ok|listening|started)\b/i;

/** Said of work under way, which explains nothing about the failure that follows it. */
export const PROGRESS =
  /^\W*(?:(?![Uu]n)[A-Z]?[a-z]+(?:ing|ed)\b|\d)|\.\.\.$|^=*> |^\W*$|(?:Entering|Leaving) directory|\d ?(?:%|m?s|seconds)\W*$|^(?!\S+\/\S+\.\w+$)\S+$/;
