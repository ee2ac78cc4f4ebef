import { WordFinder } from "./word-finder.js";

// Far from the end of a log, a line is looked at only if it has one of these. They decide nothing else,
// except which lines go first when there are too many.
const FAINT = {
  places: ["0: ", "0) ", "0:0 ", "0]: ", ". [l0", "^--", "diff -"],
  denials: ["not ", "n't ", "no ", "stop", "reject", "disconnect", "closed by"],
  demands: ["must ", "should", "require", "please", "already", "mount the root"],
  complaints: ["warn", "deprecated", "unused", "offen", "violat", "problem", "misbehav"],
  absence: ["undefined", "missing", "missed", "unknown", "unrecogni", "unmet", "unbound", "nothing provides"],
  badValues: ["invalid", "unexpected", "illegal", "unsupported", "wrong", "bad ", "broken", "corrupt"],
  clashes: ["conflict", "mismatch", "differ", "incompatible", "locked", "prevent_destroy", "also in package"],
  limits: ["exceed", "expire", "too many", "too long", "too large", "insufficient", "limit"],
};
const PLAIN = {
  marks: ["(x)", "[!]", "[x]", "✗", "✖", "✘", "✕", "×", "●", "❌", "⨯"],
  levels: ["error", "err!", "err:", "erro[", "e: ", "fatal", "critical", "emerg"],
  tests: ["expected", "assert", "not ok", "condition:"],
  linters: ["coverage for", "maxsize", "issues :", "^ sc", "==> "],
  usage: ["usage:", "synopsis:"],
  inability: ["fail", "exception", "unable to", "cannot", "can't", "could not", "couldn't"],
  refusals: ["denied", "refused", "forbidden", "unauthorized", "is masked"],
  permissions: ["not permitted", "eacces", "eperm"],
  absence: ["not found", "no such", "does not exist", "not known", "enotfound"],
  timeouts: ["timed out", "timeout", "timedout", "no output has", "time limit"],
  // As `0` is any digit, the last is x509.
  network: ["unreach", "unreachable", "no route", "reset by", "hang up", "econn", "eai_again", "x000"],
  shortage: ["temporarily unavailable", "toomany", "too many requests", "nodes are available", "was low on"],
  sql: ["deadlock", "or world access"],
  redis: [
    "max number of",
    "loading the dataset",
    "is busy running",
    "masterdown",
    "misconf ",
    "called without any",
  ],
  mongodb: ["at shutdown", "too stale", "are too open"],
  kafka: ["record(s) for", "which is larger than", "brokers are down"],
  clouds: [
    "is exhausted",
    "aadsts",
    "throttlingexception",
    "being throttled",
    "with another subnet",
    "maximum number of",
    "reduce your request",
  ],
  deaths: ["abort", "killed", "crash", "died", "terminated"],
  exits: ["exited with", "exit code", "exit status", "non-zero"],
};
const LOUD = {
  ciSteps: ['" exited with', "and exited with", "completed with exit code", "job failed"],
  errors: ["error:", "error[", "error ts", "fatal:", "fatal error", "undefined reference"],
  failures: ["fail:", "failure:", "failed:", "failure/error", "*** failed"],
  traces: ["panic", "traceback", "caused by", "exception:", "exception in"],
  crashes: ["segmentation fault", "core dumped", "out of memory", "oomkill", "oom-kill", "allocate memory"],
  system: ["no space left", "read-only file", "command not found", "permission denied", "connection refused"],
  nativeFormats: ["is reporting: ", '"cause"', "_exception_info", "(app::deploy)"],
};

export const LOUDEST = 3;

let finder: WordFinder | undefined;

/** Weighs text from 0 (no word of failure) to 3. Built on first use, so that importing costs nothing. */
export function cues(): WordFinder {
  finder ??= new WordFinder([FAINT, PLAIN, LOUD].map((tier) => Object.values(tier).flat()));
  return finder;
}
