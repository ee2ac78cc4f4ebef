import { type Signal, signals } from "./signal.js";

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
    /^● (?!Console|.*\.service\b|.*Warning)\S|^FAIL +\S+ > |^• (?:Failure|\[FAILED\])/,
    // Surefire, Gradle, ScalaTest and Karma
    /<<< (?:FAILURE|ERROR)!$|^\S+ > .* FAILED$|^(?!\d+ TESTS?).*\*\*\* FAILED \*\*\*|^\w[\w .]+\([^)]+\):? .* FAILED$/,
    // clojure.test, Julia, testthat, Test::More, Common Test and EUnit
    /^(?:FAIL|ERROR) in \(|(?:Test Failed|Error During Test) at |^[─-]+ (?:\d+\. )?(?:Failure|Error)\b.*[(:]|^# +Failed test\b|^\S+:\S+ failed on line \d+|\.\.\.\*failed\*$/,
    // ERT, Vader, Midje, Swift's Quick and LLVM's lit
    /^Test \S+ condition:$|^FAILED +\d+\/\d+ |\] \(X\) |^FAIL .* at \(\S+:\d+\)|^\*{4,} TEST .* FAILED|^\[(?:err|exception)\]: /,
    // .NET, Pester, Boost.Test, Catch2 and QUnit
    /^(?:Failed|X) +\w+\.\w+|\[FAIL\]$|^\[-\] .* \d+m?s\b|: (?:fatal )?error:? in "|:\d+: (?:FAILED:|Failure)$|^Test [Ff]ailed: /,
  ]),
  ...signals("test", 8, [
    // TAP
    /^not ok\b(?!.*# *(?:TO.O|SKIP))/i,
    // Marks before a test's name, or after it
    /^(?:[✗✖✘✕×❌⨯]|\[ *(?:FAIL(?:ED)?|✗) *\]|FAIL(?:ED)?:?) +(?!\d+ (?:problem|test|error|of )|TEST SUMMARY|\S+\s+(?:[\d.]+s|\[\w+ failed\])$)[^\s(]/,
    /(?:\.{3} ?| - |: | {2})(?:FAIL(?:ED|URE)?|\[FAIL(?:ED)?\]|\*\*\*(?:Failed|Exception|Timeout).*)(?: \(.*\)| in [\d.]+s)?$|::\S+ FAILED\b/,
    /^rspec \S+ # |^Test Case '.*' failed|^\[Fail\] |^\* checking .* \.\.\. ?(?:ERROR|WARNING)$|^\d+ - \S+ \((?:Failed|Timeout|SEGFAULT)\)|^\S+\.t +\(Wstat: [1-9]|^(?:FAIL|TIMEOUT|FAILED): \/\//,
  ]),
  ...signals("assertion", 8.5, [
    /\bAssertion(?:Failed)?(?:Error|Failure)\b|\b[Aa]ssert(?:ion)?(?: .{1,200})? [Ff]ailed|^Failed asserting |^Assert\.\w+\(\) Failure|^Assertion with |^ASSERT:|\bXCTAssert\w* failed|ComparisonFailure|ExpectationFailed|^assert .+ (?:==|!=|in|is) /,
    /\b[Ee]xpected\b.{0,300}\b(?:but (?:was|got|found|received|saw|is|it)|, (?:got|was|actual)|to (?:be|equal|eq|have|match|contain|include|deep|throw|exist|not|raise|receive))\b|\bgot\b.{0,200}[,;] (?:want|expected)\b/,
    /\bexpect\(.*\)\.(?:not\.)?to[A-Z.]|\b(?:did not|was not|does not) (?:equal|contain|throw)\b|\b(?:was not (?:greater|less|true|false|empty)|not (?:equal|identical) to|should (?:be )?equal)\b|\b[Tt]imeout of \d+ms exceeded|Async callback was not invoked/,
  ]),
  ...signals("assertion", 5, [
    /^(?:# +)?(?:[Ee]xpected|got|Reason|Error Message)\b ?:|^Expected \S|^\w+_test\.go:\d+: |^\(ert-test-failed/,
  ]),
];
