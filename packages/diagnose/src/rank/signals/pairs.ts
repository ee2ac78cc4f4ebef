import type { Kind } from "./signal.js";

/** A line that is plain in itself, which a line above it marks as a failure. */
interface Pair {
  marker: RegExp;
  /** The first line within `reach` below the marker that matches this is the failure. */
  line: RegExp;
  reach: number;
  kind: Kind;
  weight: number;
}

export const PAIRS: Pair[] = [
  // Mocha, Jasmine, RSpec, Hspec and PHPUnit number their failures.
  {
    marker:
      /^(?:\d+ failing|Failures:|Failed (?:tests|scenarios):|There (?:was|were) \d+ (?:failure|error)s?:)$/,
    line: /^\d+[).] \S/,
    reach: 3,
    kind: "test",
    weight: 11.2,
  },
  // Gradle, Rake, Sphinx and dpkg
  {
    marker: /^(?:\* What went wrong:|rake aborted!|Warning, treated as error:|dpkg: error processing .*\):)$/,
    line: /\S/,
    reach: 1,
    kind: "statement",
    weight: 7,
  },
  {
    marker: /^(?:Execution failed for task|A problem (?:occurred|was found))/,
    line: /^> (?!There were failing|Compilation)/,
    reach: 1,
    kind: "statement",
    weight: 5.8,
  },
  // Spring Boot
  {
    marker: /^APPLICATION FAILED TO START$/,
    line: /^(?!Description:)\w/,
    reach: 6,
    kind: "statement",
    weight: 10,
  },
  // Danger, and scripts like it
  { marker: /^(?:Errors|Problems|Violations):$/, line: /^[-*•] \S/, reach: 2, kind: "statement", weight: 6 },
  // PHPStan
  { marker: /^Line {2,}\S+\.php/, line: /^\d+ {2,}\S/, reach: 2, kind: "diagnostic", weight: 9 },
];
