import type { Envelope } from "./envelope.js";
import { sanitize } from "./mask/sanitize.js";
import { rootCause } from "./root-cause.js";
import { shorten } from "./text/shorten.js";

// What differs between two occurrences of one fault. Changing this list changes the version below.
// A word straight after a colon is kept whole: it is a port, an image tag or a digest.
const VARYING = [
  /\d{4}-\d\d-\d\dT\d\d:[\d:.,]+(?:Z|[+-][\d:]+)?|(?<!\w:[\w.-]{0,30})\d{4}[-/]\d\d[-/]\d\d|\b[IWEF]\d{4}(?= \d\d:)|\b\d\d:\d\d:\d\d[\d.,]*|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? |\b(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +\d+/g,
  /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\b0x[\da-f]+|(?<![\w:.]|\w:[\w.-]{0,30})(?=[a-f]*\d)[\da-f]{8,}\b(?![:.]\w)/gi,
  // The near end of a connection, and made-up names under /tmp.
  /[\w.:[\]]+:\d+(?=->)|(?<=\bfrom [\d.]+(?::| port ))\d{5}|(?<=\/tmp\/)(?=tmp|[\w.-]*[\dA-Z]|[\w.-]+[.-]\w{6}\b)[\w.-]+/g,
  // The scheduler's tally of nodes, OSTree's two alternating loaders, and ids such as `req_01HZ…`.
  /\b\d+(?=(?:\/\d+)? (?:nodes are|node\(s|Insufficient|Too many pods|pod has))|(?<=loader\.)[01]\b|(?<=\b[a-z]{2,5}_)(?=[A-Za-z]{0,20}\d)[A-Za-z\d]{14,}\b|\b01[\dA-Z]{24}\b/g,
  // Kubernetes makes name suffixes from an alphabet without vowels.
  /(?:-(?:[b-df-hj-np-tv-xz24-9]{6,10}|#))?-(?!https|..sql)[b-df-hj-np-tv-xz24-9]{5}(?![\w-]|[:./]\w)/g,
  /(?<![\w:.-])(?:[\d.]+ ?(?:[nµum]?s|m|h|sec(?:ond)?s?|minutes?|bytes))+\b|(?<!\d)\d+(?:kB|Ki)\b/g,
  /(?<=(?:\bp?id|[_-]id|Id|ID)[ =:"]{1,3}|#|\w\[)[\w-]*\d[\w-]*|(?<=(?:attempt|job|request|process)[ =:"]{1,3})\d+\b/g,
  /(?<![\w:.-]|', |(?:port|code|error|status|state)[ =:]{1,2})\d{4,}(?![\w.]\w)/gi,
];

/** The same for every occurrence of one root cause, whichever app met it. */
export function fingerprint(failure: Envelope | Error): string {
  const { name, message } = rootCause(failure);
  // Only the ends, so that a long message hashes the same after `fit`.
  let text = sanitize(shorten(message, 1000));
  for (const pattern of VARYING) text = text.replace(pattern, "#");
  return `1:${hash(`${name}\n${text.replace(/\s+/g, " ").trim()}`)}`;
}

// Two 32-bit multiply-and-shift lanes: this entry may not import a cryptographic hash.
function hash(text: string): string {
  return [0x9e3779b1, 0x85ebca6b]
    .map((multiplier) => {
      let state = text.length;
      for (let index = 0; index < text.length + 2; index++) {
        state = Math.imul(state ^ (text.charCodeAt(index) || 0), multiplier);
        state ^= state >>> 15;
      }
      return (state >>> 0).toString(16).padStart(8, "0");
    })
    .join("");
}
