import { pattern } from "../../patterns.js";
import { type Signal, signals } from "./signal.js";

const POSITION = /:\d+(?::\d+)?:|: line \d+, col \d+,|\(\d+(?:,\d+)?\):/i;
const REMARK = /in [`'<]|note\b|warning\b|info\b|required from|In |\w*Warning/i;

/** How compilers, linters and build tools point at a place in the source. */
export const DIAGNOSTICS: Signal[] = [
  ...signals("diagnostic", 10, [
    // GCC, Clang, javac, GHC, Swift and mypy
    /^\S[^:]{0,300}:\d+(?::\d+(?:-\d+)?)?: ?(?:fatal )?error\b/i,
    // MSVC, C#, TypeScript, D and Nim
    /\(\d+(?:, ?\d+)*\) ?:? (?:fatal )?error\b|:\d+:\d+ - error\b|\berror (?:TS|CS|FS|LNK|MSB|NU)\d+:/i,
    // rustc, Kotlin, xcpretty and Vim
    /^error\[E\d+\]|^(?:❌|\[x\]) +\S+:\d+|^E\d{2,4}: |^e: \S+\.kts?\b/,
    // Linkers
    /undefined reference to|^Undefined symbols for|multiple definition of|\bld: (?:cannot find|library not found|error: )|unresolved external symbol/,
    // CMake, autoconf, Meson and make
    /^CMake Error\b|^configure: error: |^\S*meson\.build:\d+:\d+: ERROR|\*\*\* (?!\[|Waiting|Deleting).*\. +Stop\.$/,
    {
      tex: /^! (?!=+>|Emergency|Bailing)[A-Z]\w+ |^\S+\.(?:tex|sty|cls):\d+: /,
      elm: /^-- [A-Z][A-Z ]+ -{5,}/,
      elixir: /^\*\* \(\w*(?:Compile|Syntax|TokenMissing)Error\)/,
      php: /\b(?:Parse|Fatal) error: .* on line \d+/,
      perl: /^syntax error at \S+ line \d+|^Can't locate \S+ in @INC/,
    },
  ]),
  ...signals("diagnostic", 9, [
    // ESLint, stylelint and remark
    /^\d+:\d+(?:-\d+:\d+)? +(?:error|✖|×) /,
    // flake8, pylint, RuboCop and ShellCheck
    /^\S+:\d+(?::\d+)?: (?:\[?[A-Z]{1,3}\d{3,4}\b|[CWEF]: )|\^-+\^? SC\d+|^\S+:\d+(?::\d+)?:? MD\d+/,
    // TSLint, PHP_CodeSniffer, Checkstyle, webpack and Dart
    /^ERROR: \S+(?:\[\d+, \d+\]|:\d+:\d+)|^\d+ \| ERROR +\||^\S+\.\w+:\[\d+(?:,\d+)?\] |^Module not found: |^error [•-] /,
    // Go
    /^\S+\.go:\d+:\d+: |^\S+\.go:\d+: (?:undefined|cannot|imported|.*redeclared|syntax error)/,
    // JSHint, CoffeeLint, scss-lint, Credo, PHPStan, Psalm and codespell
    /^\^ [A-Z'].*\.$|^\[L\d+:C\d+\]|^[✗✖] #\d+: |^\S+:\d+(?::\d+)? \[[EW]\] |^┃ \[[A-Z]\] |^ERROR: \w+ - \S+:\d+|^\S+:\d+: \S+ +==> /,
    // Link checkers and CocoaPods
    /^\d+\. \[L\d+\] |^\* +(?:External link|internal(?:ly)? |image |linking to ).*(?:failed|does not)|^\[✖\] |^- ERROR +\| /,
    // Gates on coverage and size
    /\b[Cc]overage\b.{0,80}(?:does not meet|is below|less than|not (?:met|reached))|> maxSize /,
    // Formatters
    /^would reformat |^Diff in \S+ at line|\b(?:not|n't|incorrectly|badly) (?:properly |correctly )?(?:go)?(?:formatted|fmt)|Code style issues found/i,
  ]),
  ...signals("diagnostic", 6.5, [
    pattern`^(?!at |from )\S+\.\w{1,10}${POSITION} +(?!${REMARK})\S`,
    /^(?:Error|ERROR) (?:found|in|at|on)\b|^Line \d+(?::\d+)?: |^\S+: line \d+, col \d+, |^\S+\.\w+:\d+:[a-z]{3,} /,
    // Parsers of YAML, JSON and XML
    / (?:at|on) line \d+,? col(?:umn)? \d+|^Parse error on line|: parser error : /,
  ]),
  ...signals("doubt", 4, [
    /^\d+:\d+(?:-\d+:\d+)? +(?:warning|⚠) /,
    /^\S+:\d+(?::\d+)?: ?warning: .*Violation: /,
    /^diff (?:--git|-\w+) /,
  ]),
];
