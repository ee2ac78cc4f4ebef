function anyOf(patterns: RegExp[], flags = ""): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

/** Lines that say that something failed, and not why. */
export const ANNOUNCEMENT = anyOf(
  [
    // Exit codes
    /\b(?:exit(?:ed|ing)?|returned|failed|finished|completed|ended|terminated)(?: with)?(?: an?)?(?: non-?zero| error| exit| return| abnormally){0,3}[ -]?(?:code|status|value)?[:= ]+['"(]?-?[1-9]\d*['")]?(?: exit status| during .*)?[.)]*$/,
    /^The command .* (?:exited with|failed)|^Done\. Your build exited|^Your build has been stopped|\bExitFailure \d|non-zero exit (?:status|code)\W*$/,
    // make, ninja, Maven, Gradle, sbt, Bazel, Xcode and MSBuild
    /\*\*\* (?:\[.*\] (?:Error|Fehler)|Waiting for unfinished)|recipe for target .* failed|not remade because of errors|^ninja: build stopped|^FAILED: \S+\.o\b|^NMAKE : /,
    /^(?:\w+: |\*\* |=+> )?(?:the )?(?:build|tests?|compil\w+|job|task|command|script|installation|check|lint\w*|run|process|step|some tests|test run|test suite)s? (?:has |have )?(?:failed|failure|error|errored|aborted|did not complete successfully)(?: in [\w .]+| with an exception| after .*|\. +See above.*)?[\s.!:*]*$/,
    /^(?:> Task )?:\S+ FAILED$|\.{4} ?FAILURE \[|^Execution failed for task|^\* (?:What went wrong|Try)|Compilation failed|Tests unsuccessful|^Test suite failure for |TestsFailedException|There (?:are|were) (?:test failures|failing tests)|^Failed to execute goal .*(?:Compilation failure|Command execution failed)|^Total time: |The following build commands failed|Configuring incomplete/,
    // Compilers
    /^error: (?:aborting due to|could not compile|test failed|build failed|failed to compile|process didn't exit|failed to push some refs|subprocess-exited)|linker command failed|compilation (?:terminated|aborted)|^(?:Found )?\w+ (?:errors?|warnings?)(?: and \d+ \w+)?(?: generated| found)?\.?$|Fatal error occurred, no output|^! Emergency stop|^Execution halted|treated as errors$|^== Compilation error/,
    // Totals
    /^(?:\W*|(?:Tests?(?: run| Suites| Files| result| summary)?|Executed|Ran|Failed|Finished|Found|Result|Summary|Total|Specs)\b[^/]{0,80}?)\b[1-9]\d* (?:\w+ )?(?:fail\w+|errors?|problems?|offenses?)\b(?! (?:to|while|occurred)\b)/,
    /^\d+ (?:tests?|examples?|runs?|specs?|files?|scenarios?|passed|doctests?)\b.*\b(?:fail|error|offense)|\b(?:Failures|Errors|Failed)[:=]? ?\d+[,.)]|^(?:# )?(?:fail(?:ed)?|error|tests failed):? +\d+|^Failed \d+\/\d+ |Looks like you failed|^Result: FAIL|\d+ TESTS? FAILED|^Dubious, test returned/,
    /^\W*(?:FAIL(?:ED|URES?)?|ERRORS?|Failed (?:tests|examples)|Tests in error|Aborted|Aborting|Failing tests)\W*$|^FAIL\s+\S+(?:\s+[\d.]+s|\s+\[\w+ failed\]| \([\d. ]+s\))?$|^FAILED \(|^rake aborted!/,
    /\b(?:found|with|due to|detected|has|had) [1-9]\d* (?:\w+ )?(?:errors?|failures?|problems?|issues?|violations?)\W*$|^\W*(?:failed|failure)\W+\d+ \w+|^FAILED TEST SUMMARY|tests? failed out of|^Errors while running|\bunit tests failed$|^\S+ +: ok=\d+ .*failed=[1-9]|: Executed \d+ of \d+ .*FAILED|^Issues :-\(|, treat(?:ing|ed) as errors?\b|^Total: [1-9]\d* warning|gave return code|^Latexmk: Errors|^Collected error summary|^! Bailing out|^Status: \d+ (?:ERROR|WARNING)|did not pass validation/,
    // pip and dpkg, about a package's own script
    /^× .*(?:did not run successfully|Encountered error while)|^error: (?:metadata-generation-failed|legacy-install-failure)|^dpkg: error processing .*\):$|^Errors were encountered while processing:$/,
    // The complaint comes before the usage text.
    /^(?:usage|synopsis):(?: |$)/,
    // npm, yarn, tox, grunt and gulp
    /\bELIFECYCLE\b|^Failed at the \S+ .*script|^Exit status \d|^(?:code|errno) \S+$|\bCommand failed(?:\.|: .*| with (?:status|exit code).*)?$|InvocationError|: commands failed|Aborted due to warnings|Task "\S+" failed|' errored after|^\S+@\S+ [\w:-]+: `|^Lifecycle script .* failed/,
    // systemd, the kubelet, git and others
    /Main process exited, code=exited, status=\d{1,2}\/|Failed with result 'exit-code'|^Failed to start [^:]*\.$|entered failed state|Job for \S+ failed because the control|^Error: (?:ErrImagePull|ImagePullBackOff|ImageInspectError|RegistryUnavailable|SignatureValidationFailed)$|Back-off (?:restarting failed|pulling image "[^"]*"$)|Could not read from remote repository|remote end hung up unexpectedly|Error is not recoverable|Exiting with failure status|Sub-process \S+ returned an error code|^Some index files failed|\bgiving up\b[^:]*$/,
  ],
  "i",
);

/** Lines that use the words of failure without reporting one. */
export const HARMLESS = anyOf([
  // Tests that passed or were skipped
  /^(?:[✓✔√]|ok\b|PASS(?:ED)?\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|\[ *(?:OK|RUN|PASS(?:ED)?|\+) *\]|SKIP|XFAIL|Passed\b|Test Case .* (?:started|passed))|(?:\.\.\.? ?|\s{2})(?:ok|OK|yes|no|done|skipped|ignored|Passed.*|not found)$|: +OK(?: \([\d.]+m?s\))?$|\s(?:PASSED|SKIPPED|XFAIL|xfail)\b|^TEST \d+\/\d+ \[[^\]]*\]$/,
  // Commands, progress and configure's probes
  /^(?:\$|\++|>>>) (?!Exception Group)|^(?:Step \d+\/\d+ :|#\d+ \[|RUN |checking |-- (?:Looking|Performing|Check|Could NOT find)|(?:\S+ +> )?(?:\[ *\d+ of \d+\] )?Compiling |Downloading |Downloaded|Installing [^:]*$|Fetching |Unpacking |Setting up |Selecting |Preparing |Collecting |Requirement already|Get:\d|Hit:\d|Ign:\d|[Cc]opying (?!system image from|config: |layer: )|creating |inflating: |extracting: |Unable to find image .* locally)|^(?:\S*\/)?(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+|libtool:) .*-[Wco]/,
  // Stack frames and quoted source
  /^(?:at |from \S+:\d+|File "|# \S+:\d+:in |#\d+ +(?:0x|\/)|\.\.\. \d+ (?:more|common)|--- End of (?:inner|stack)|\d* *\| |> *\d+ \||raise |throw |(?:if|def|return|except|catch|try|import|func|function|echo)\b.*[:;{})]$|\/\/|\/\*)|^\S+:\d+:in [`'][^']*'$|^\S+:\d+: in \S+$/,
  // Advice that is printed with every failure
  /^(?:Linux|Darwin|Windows_NT|System \w+) \d|^(?:argv|command) "|^(?:node|npm) +(?:-v |v)\d|^(?:cwd|path) \/|npm-debug\.log$|\/_logs\/|^npm (?:owner ls|bugs) |get their info via|open an issue for this|not with npm itself|If you do, this is most|for documentation about this|^Please make sure you have the correct|^Error Trace:|^\+ (?:CategoryInfo|FullyQualifiedErrorId)|^Tasks: TOP/,
  /complete log of this run|not a problem with npm|most likely a problem with|Tell the author that|Make sure you have the latest|support request|additional logging output|To see the full stack trace|Re-run Maven|For more information|\[Help \d\] http|^Run with --|RUST_BACKTRACE|^See (?:also|")|See full trace|^(?:= )?(?:note|help|hint): |Check the details on how to adjust|During handling of the above|was the direct cause of/,
  // Nothing failed
  /(?:\b(?:0|[Nn]o|[Ww]ithout) (?:tests? )?(?:[Ee]rrors|[Ee]rror\(s\)|[Ff]ail(?:ed|ures?)|problems)\b|\b(?:[Ff]ail(?:ures|ed)?|[Ee]rrors?|FAIL|ERROR)"?[:= ] *(?:0|null|none|nil|false)\b(?![./]))(?<=^(?!.*(?:\b[1-9]\d* (?:[Ff]ail|[Ee]rror|warning)|(?:Failures|Errors|Failed|FAILED): [1-9]|failed=[1-9])).*)|exited with 0\.$|^0 errors?\b/,
  // Seen in healthy runs
  /^debconf: |^dpkg-preconfigure: |^update-alternatives: |^update-rc\.d: |^invoke-rc\.d: |cannot set terminal process group|cannot change locale|SKIPPING OPTIONAL/,
]);

export const WARNING =
  /^(?:\S+ ){0,2}?\W?(?:warn(?:ing)?|deprecat\w+|notice)\b|^W: |\wWarning: |: warning\b/i;

/** Said of an error that the program carried on from. */
export const SURVIVED =
  /\b(?:retrying|will retry|will be retried|retry(?: in| \d| #)|try(?:ing)? again in|trying again|reconnecting|attempt \d+(?:\/| of )\d+|ignor(?:ed|ing)|non-?fatal|continuing|falling back|skipping|allowed to fail|optional)\b/i;

/** The same, said on a line of its own. */
export const GOES_ON =
  /^\W*(?:retrying|will retry|trying again|reconnecting|ignoring|falling back|continuing)\b[^:]*$/i;

export const SUCCESS =
  /\b(?:succe(?:ss|eded)\w*|done|completed?|connected|established|ready|passed|finished|ok|listening|started)\b/i;

/** Said of work under way, which explains nothing about the failure that follows it. */
export const PROGRESS =
  /^\W*(?:(?![Uu]n)[A-Z]?[a-z]+(?:ing|ed)\b|\d)|\.\.\.$|^> |^\W*$|(?:Entering|Leaving) directory|\d ?(?:%|m?s|seconds)\W*$|^(?!\S+\/\S+\.\w+$)\S+$/;
