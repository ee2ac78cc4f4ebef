import { focus, type Line } from "../../lines/line.js";
import { pattern } from "../../patterns.js";

const OBJECTIONS = {
  badValue: /invalid|unexpected|illegal|unsupported|unrecogni[sz]ed|unknown|undefined|malformed|corrupt\w*/i,
  badThing: /broken|wrong|bad \w+|incorrect|immutable|locked|blocked|overflow|cycle|circular/i,
  absence:
    /missing|no such|not found|do(?:es)? ?n[o']t|lacks|never \w+|did ?n[o']t (?!exit|complete|start)|no longer|has no|no \w+ (?:\w+ )?\w+ed/i,
  denial:
    /(?:is|are|was|were|has|have)(?: not|n't)|not (?:\w+ly )?(?:\w+ed|\w+able|in|an?|valid|ready|enough|match|set)/i,
  refusal: /denied|refus\w+|forbidden|unauthorized|rejected|violat\w+|unavailable|unreachable|removed/i,
  clash: /mismatch\w*|conflict\w*|incompatible|differ\w*|already|duplicate|in use|exists|overlaps?/i,
  limit:
    /exceed\w*|expired|exhausted|insufficient|too (?:many|long|large|big|old|open|low|small)|out of \w+/i,
  finding:
    /stale|outdated|unsorted|leak(?:s|ed)?|definitely lost|data race|gave up|wanted|instead of|(?:slower|larger) than/i,
  demand: /must|should(?:n't)? \w+|requires?|required|only (?:allowed|supported)/i,
};

/** Words that say what is wrong, and not only that something is. */
export const REASON = pattern`(?<![\w./-]|\b0 )${OBJECTIONS}(?![\w/=-]|\.\w)`;

export function givesReason({ body }: Line): boolean {
  return REASON.test(focus(body));
}
