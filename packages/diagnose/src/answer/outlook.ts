import type { Envelope } from "@failform/error-envelope";
import { anyOf, pattern } from "../patterns.js";

const PASSES = anyOf({
  asked:
    /\b(?:try again|retry)(?: \w+){0,2} (?:later|shortly|in a (?:few|moment|while)|after (?:a|some|\d))/i,
  state:
    /\btemporar(?:il)?y (?:unavailable|failure|error|overloaded)|\btransient (?:error|failure)|being throttled/i,
});
// With one of these, time may be what is wrong, whatever else it says.
const MAY_PASS = anyOf({
  time: /\b(?:time[ds]? ?out|deadline|yet|still|wait\w*|pending|in progress|not ready|(?:try|tried) again|retr(?:y|ied))\b/i,
  network:
    /\b(?:connect\w*|unavailable|unreachable|EOF|reset|busy|locked|leader|throttl\w+|status(?: ?code)?\W+5\d\d)\b/i,
  // What a failing server sent in place of its answer.
  garbled: /\b(?:JSON|invalid character|checksum|response|unknown error)\b/i,
});
const MISTAKES = {
  value: /invalid|malformed|illegal|unrecogni[sz]ed|unsupported|undefined|undeclared|syntax error|immutable/i,
  name: /unknown (?:flag|option|command|field|variable|argument|parameter|directive|key|type|revision|service)/i,
  ability:
    /(?:is |are |does ?)?n[o']t (?:support(?:ed)?|allow(?:ed)?|permitted|authorized|defined|installed|(?:a )?valid)/i,
  demand:
    /must (?:be|have|not|specify|match|contain|start|set|provide)|(?:is|are) (?:required|mandatory)|only allowed/i,
  clash:
    /incompatible|not compatible|(?:version|value|type) mismatch|mutually exclusive|conflicts with|too long/i,
  code: /unexpected keyword argument|has no attribute|cannot import name|is not a function/i,
  types:
    /(?:Syntax|Import|Name|Reference|Indentation|NoSuchMethod|NoClassDefFound|UnsupportedClassVersion)Error/i,
};
const LASTS = pattern`(?<![\w/-])${MISTAKES}(?![\w/=-])`;

/** For a failure that is no known cause: whether its own words settle if trying again may help. */
export function outlookOf(words: string): Pick<Envelope, "retryable"> {
  if (PASSES.test(words)) return { retryable: true };
  return LASTS.test(words) && !MAY_PASS.test(words) ? { retryable: false } : {};
}
