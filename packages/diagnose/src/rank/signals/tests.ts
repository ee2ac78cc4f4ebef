import { pattern } from "../../patterns.js";
import { type Signal, signals } from "./signal.js";

const AFTER_EXPECTED = {
  outcome: /but (?:was|got|found|received|saw|is|it)|, (?:got|was|actual)/,
  matcher: /to (?:be|equal|eq|have|match|contain|include|deep|throw|exist|not|raise|receive)/,
};

/** A systemd unit, or one of OSTree's deployments, which have the same bullets as tests. */
export const BULLETED = /^[●×○] (?:\S+\.(?:service|socket|mount|target|timer|scope|slice|path)\b|\S+:\S+$)/;

/** Words by which a test run shows. */
export const TEST_RUN =
  /(?<![\w./-])(?:tests?|specs?|suites?|passing|failing|passed|assert\w*|expect\w*|examples)(?![\w./-])/i;

/** How test frameworks report a failure. */
export const TESTS: Signal[] = [
  ...signals("test", 10, [
    // Go, unittest, nose, automake, and PHP's run-tests
    /^(?:--- )?FAIL: \S|^ERROR: \w+ \([\w.]+\)|^(?:TEST \d+\/\d+ \[.*)?FAIL .+ \[\S+\]$/,
    // pytest, and Rust
    /^_{3,} \S.* _{3,}$|^---- \S+ stdout ----$/,
    // Minitest, test-unit, RSpec and busted
    /^(?:\d+\) )?(?:Failure|Error):$|^Failure\/Error:|^Failure: test|^(?:Failure|Error) (?:->|→) /,
    // PHPUnit, ExUnit and NUnit
    /^\d+\) (?:[\w\\]+::\w+|(?:doc)?test .*\([\w.]+\)$|(?:Failed|Error) : )/,
    // Jest, Vitest and Ginkgo
    /^● .* › |^● Test suite failed|^FAIL +\S+ > |^• (?:Failure|\[FAILED\])/,
    // Surefire, Gradle, ScalaTest and Karma
    /<<< (?:FAILURE|ERROR)!$|^\S+ > .* FAILED$|^(?!\d+ TESTS?).*\*\*\* FAILED \*\*\*|^\w[\w .]+\([^)]+\):? .* FAILED$/,
    {
      clojure: /^(?:FAIL|ERROR) in \(/,
      julia: /(?:Test Failed|Error During Test) at /,
      testthat: /^[─-]+ (?:\d+\. )?(?:Failure|Error)\b.*[(:]/,
      perl: /^# +Failed test\b/,
      erlang: /^\S+:\S+ failed on line \d+|\.\.\.\*(?:failed|timed out)\*$/,
      unity: /^\S+:\d+:\w+:FAIL\b/,
    },
    // ERT, Vader, Midje, Swift's Quick and LLVM's lit
    /^Test \S+ condition:$|^FAILED +\d+\/\d+ |\] \(X\) |^FAIL .* at \(\S+:\d+\)|^\*{4,} TEST .* FAILED|^\[(?:err|exception)\]: /,
    // .NET, Pester, Boost.Test, Catch2 and QUnit
    /^(?:Failed|X) +\w+\.\w+|\[FAIL\]$|^\[-\] .* \d+m?s\b|: (?:fatal )?error:? in "|:\d+: (?:FAILED:|Failure)$|^Test [Ff]ailed: /,
  ]),
  ...signals("test", 8, [
    // TAP
    /^not ok\b(?!.*# *(?:TO.O|SKIP))/i,
    {
      rspec: /^rspec \S+ # /,
      xcTest: /^Test Case '.*' failed/,
      ginkgo: /^\[Fail\] /,
      rCheck: /^\* checking .* \.\.\. ?(?:ERROR|WARNING)$/,
      cTest: /^\d+ - \S+ \((?:Failed|Timeout|SEGFAULT)\)/,
      prove: /^\S+\.t +\(Wstat: [1-9]/,
      bazel: /^(?:FAIL|TIMEOUT|FAILED): \/\//,
    },
  ]),
  ...signals("mark", 10, [/^● (?!Console|.*Warning)\S/]),
  ...signals("mark", 8, [
    // Before a test's name, after it, or loudly anywhere
    /^(?:[✗✖✘✕×❌⨯]|\[ *(?:FAIL(?:ED)?|[✗✖]) *\]|FAIL(?:ED)?:?) +(?!\d+ (?:problem|test|error|of )|TEST SUMMARY|\S+\s+(?:[\d.]+s|\[\w+ failed\])$)[^\s(]/,
    /(?:\.{3} ?| - |: | {2})(?:FAIL(?:ED|URE)?|\[FAIL(?:ED)?\]|\*\*\*(?:Failed|Exception|Timeout).*)(?: \(.*\)| in [\d.]+s)?$|::\S+ FAILED\b/,
  ]),
  ...signals("mark", 7, [/^(?!.*\d FAILED|[Ee]rror:).{12,}[ *[(]FAIL(?:ED)?\W*$/]),
  ...signals("assertion", 8.5, [
    {
      types: /\bAssertion(?:Failed)?(?:Error|Failure)\b|ComparisonFailure|ExpectationFailed/,
      words: /\b[Aa]ssert(?:ion)?(?: .{1,200})? [Ff]ailed|^ASSERT:/,
      phpUnit: /^Failed asserting /,
      xUnit: /^Assert\.\w+\(\) Failure/,
      xcTest: /\bXCTAssert\w* failed/,
      elixir: /^Assertion with /,
      pytest: /^assert .+ (?:==|!=|in|is) /,
    },
    [pattern`\b[Ee]xpected\b.{0,300}\b${AFTER_EXPECTED}\b`, /\bgot\b.{0,200}[,;] (?:want|expected)\b/],
    {
      jest: /\bexpect\(.*\)\.(?:not\.)?to[A-Z.]/,
      denials: /\b(?:did not|was not|does not) (?:equal|contain|throw)\b/,
      scalaTest: /\bwas not (?:greater|less|true|false|empty)\b/,
      equality: /\b(?:not (?:equal|identical) to|should (?:be )?equal)\b/,
      timeouts: /\b[Tt]imeout of \d+ms exceeded|Async callback was not invoked/,
    },
  ]),
  ...signals("assertion", 5, [
    /^(?:# +)?(?:[Ee]xpected|got|Reason|Error Message)\b ?:|^Expected \S|^\w+_test\.go:\d+: |^\(ert-test-failed/,
  ]),
];
