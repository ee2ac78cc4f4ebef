import { Automaton } from "./automaton.js";

// Far from the end of a log, a line is looked at only if it has one of these. They decide nothing else,
// except which lines go first when there are too many.
const FAINT =
  "0: |. [l0|undefined|0) |warn|missing|invalid|unknown|unexpected|illegal|unsupported|unrecogni|must |should|wrong|bad |broken|conflict|mismatch|differ|diff -|deprecated|exceed|expire|too many|too long|too large|already|require|please|not |n't |no |stop|offen|violat|problem|reject|incompatible|corrupt|unmet|unused|insufficient|0:0 |0]: |^--|missed|locked|disconnect|closed by|limit|misbehav|unbound|mount the root";
const PLAIN =
  "(x)|[!]|[x]|^ sc|==> |usage:|synopsis:|issues :|coverage for|maxsize|condition:|error|err!|err:|erro[|fail|fatal|exception|unable to|cannot|can't|could not|couldn't|expected|assert|abort|denied|refused|timed out|timeout|timedout|not found|no such|does not exist|unreachable|forbidden|unauthorized|killed|crash|exited with|exit code|exit status|no output has|time limit|not permitted|reset by|hang up|no route|not known|x509|e: |critical|emerg|died|econn|enotfound|eai_again|eacces|eperm|unreach|temporarily unavailable|toomany|too many requests|is masked|not ok|nodes are available|was low on|non-zero|terminated|✗|✖|✘|✕|×|●|❌|⨯";
const LOUD =
  '" exited with|and exited with|completed with exit code|job failed|error:|error[|error ts|fatal:|fatal error|panic|traceback|caused by|exception:|exception in|fail:|failure:|failed:|failure/error|*** failed|segmentation fault|core dumped|out of memory|oomkill|oom-kill|allocate memory|no space left|read-only file|undefined reference|command not found|permission denied|connection refused|is reporting: |"cause"|_exception_info|(app::deploy)';

export const LOUDEST = 3;

let automaton: Automaton | undefined;

/** Weighs text from 0 (no word of failure) to 3. Built on first use, so that importing costs nothing. */
export function cues(): Automaton {
  automaton ??= new Automaton([FAINT, PLAIN, LOUD].map((words) => words.split("|")));
  return automaton;
}
