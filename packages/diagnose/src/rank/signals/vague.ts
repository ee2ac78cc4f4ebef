// Lines that tell of a failure, and of what was being done, but whose reason is on another line.
import { anyOf, pattern } from "../../patterns.js";

const WAIT_RAN_OUT = {
  kubernetes: /timed out waiting for (?:the condition|cache[^:]*|all \w+)|global timeout reached(?:: \S+)?/i,
  go: /(?<!": )context deadline exceeded/i,
};
const STOPPED = {
  cancelled: /(?:context|request|operation was) cancell?ed|leader election lost|server stopped/i,
  exit: /exit (?:status|code):? \d+|signal: \w+|killed by signal \(Broken pipe\)/i,
  transaction: /commands ignored until end of transaction block|no live upstreams.{0,300}/i,
};

/** How a line ends when it is only what an earlier failure led to. */
export const AFTERMATH = pattern`(?:${WAIT_RAN_OUT}|${STOPPED})(?:, continuing command)?\W*$`;

/** It sends the reader to another line. */
export const POINTS_ELSEWHERE = anyOf({
  above:
    /\b(?:see|check|review) (?:the )?(?:\w+ )?(?:errors?|output|messages?|logs?) (?:above|below)|\bsee above\b/i,
  earlier:
    /\b(?:previous|earlier|above|preceding) (?:errors?|failures?)\b|\bcontains errors\b|following \S+ lines/i,
  died: /\b(?:did not exit normally|terminated unexpectedly|exited unexpectedly)\b/i,
  elsewhere:
    /\blook (?:above|below)\b|\b(?:one or more|some) (?:\w+ ){1,2}(?:have )?(?:failed|were found)\b[^:]*$/i,
  count:
    /(?<![\w.:/-])[1-9]\d* (?:\w+ )?(?:errors?|issues?|problems?|warnings?|violations?)\b(?! \w+ing)(?!.*: \D)/i,
  karma: /: Executed \d+ of \d+ /i,
  line: /^Error occurred at line\W+\d+$|: [{[]$/i,
  // systemd says what was wrong with a unit on the line before.
  systemd:
    /has a bad unit file setting|status=2[0-4]\d\/[A-Z_]+\)?$|Dependency failed for |Failed with result '/i,
  field: /^[\w ]{1,20}: +(?:error|failed|missing|degraded)$/i,
  upload: /No (?:files to upload|test report files were found)|Failed to (?:extract|create) cache/i,
});

const LABELS = /(?:[\w./-]+: |\[\w+\] |[✖✗✘❌×] +){0,3}/i;
const INABILITY = /(?:failed to|unable to|could ?n[o']t|can ?not|can't|error (?=\w+ing ))/i;
// Not finding a thing is a reason in itself.
const SEEKS = /(?:find|locate|resolve|open|load|be|use|access|reach|connect|import|assign|read) /i;

/** Only that some work failed, as in `Error: failed to create cluster "lab"` or `GPG check FAILED`. */
export const BARE_FAILURE = anyOf([
  pattern`^${LABELS}(?:\S+ ){0,3}${INABILITY} ?(?! |${SEEKS})(?:[^\s:]+ ){0,4}[^\s:]+$`,
  pattern`^${LABELS}(?:[^\s:]+:? +){1,7}(?:failed|failure|aborted)[.!]*$`,
]);
