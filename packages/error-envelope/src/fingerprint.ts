import type { Envelope } from "./envelope.js";
import { sanitize } from "./mask/sanitize.js";
import { rootCause } from "./root-cause.js";
import { anyOf, pattern } from "./text/pattern.js";
import { shorten } from "./text/shorten.js";

// Fingerprints are stored, so any change to what follows needs a new version.
const VERSION = 1;

// What follows a word and a colon is kept whole: it is a port, an image tag or a digest.
const NOT_IN_TAG = /(?<!\w:[\w.-]{0,30})/;

const ISO_TIME = /\d{4}-\d\d-\d\dT\d\d:[\d:.,]+(?:Z|[+-][\d:]+)?/;
const DATE = pattern`${NOT_IN_TAG}\d{4}[-/]\d\d[-/]\d\d`;
const KLOG_DATE = /\b[IWEF]\d{4}(?= \d\d:)/;
const TIME_OF_DAY = /\b\d\d:\d\d:\d\d[\d.,]*/;
const WEEKDAY = /\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? /;
const DATE_IN_WORDS = /\b(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec) +\d+/;

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const MEMORY_ADDRESS = /\b0x[\da-f]+/;
const HEX_ID = pattern`(?<![\w:.])${NOT_IN_TAG}(?=[a-f]*\d)[\da-f]{8,}\b(?![:.]\w)`;

const NEAR_END_OF_CONNECTION = /[\w.:[\]]+:\d+(?=->)/;
const CLIENT_PORT = /(?<=\bfrom [\d.]+(?::| port ))\d{5}/;
const TEMPORARY_NAME = /(?<=\/tmp\/)(?=tmp|[\w.-]*[\dA-Z]|[\w.-]+[.-]\w{6}\b)[\w.-]+/;

const SCHEDULER_NODE_COUNT = /\b\d+(?=(?:\/\d+)? (?:nodes are|node\(s|Insufficient|Too many pods|pod has))/;
// OSTree alternates between two.
const BOOT_LOADER_NUMBER = /(?<=loader\.)[01]\b/;
// As in `req_8fK2…`.
const PREFIXED_ID = /(?<=\b[a-z]{2,5}_)(?=[A-Za-z]{0,20}\d)[A-Za-z\d]{14,}\b/;
const ULID = /\b01[\dA-Z]{24}\b/;

// Kubernetes makes name suffixes from an alphabet without vowels. A `#` is a hash that was replaced as hex.
const SUFFIX_CHARACTER = /[b-df-hj-np-tv-xz24-9]/;
const REPLICA_SET_HASH = pattern`-(?:${SUFFIX_CHARACTER}{6,10}|#)`;
const POD_SUFFIX = pattern`${REPLICA_SET_HASH}?-(?!https|..sql)${SUFFIX_CHARACTER}{5}(?![\w-]|[:./]\w)`;

const DURATION_OR_BYTES = /(?<![\w:.-])(?:[\d.]+ ?(?:[nµum]?s|m|h|sec(?:ond)?s?|minutes?|bytes))+\b/;
const KILOBYTES = /(?<!\d)\d+(?:kB|Ki)\b/;

// As in `pid=42`, `#42` and `sshd[42]`.
const LABELLED_ID = /(?<=(?:\bp?id|[_-]id|Id|ID)[ =:"]{1,3}|#|\w\[)[\w-]*\d[\w-]*/;
const SERIAL_NUMBER = /(?<=(?:attempt|job|request|process)[ =:"]{1,3})\d+\b/;

// Python writes a port as `('db', 5432)`.
const BEFORE_PORT_OR_CODE = /', |(?:port|code|error|status|state)[ =:]{1,2}/;
const LONG_NUMBER = pattern`(?<![\w:.-]|${BEFORE_PORT_OR_CODE})\d{4,}(?![\w.]\w)`;

/** What differs between two occurrences of one fault. Each pattern sees what those before it left. */
const VARYING = [
  anyOf([ISO_TIME, DATE, KLOG_DATE, TIME_OF_DAY, WEEKDAY, DATE_IN_WORDS], "g"),
  anyOf([UUID, MEMORY_ADDRESS, HEX_ID], "gi"),
  anyOf([NEAR_END_OF_CONNECTION, CLIENT_PORT, TEMPORARY_NAME], "g"),
  anyOf([SCHEDULER_NODE_COUNT, BOOT_LOADER_NUMBER, PREFIXED_ID, ULID], "g"),
  anyOf([POD_SUFFIX], "g"),
  anyOf([DURATION_OR_BYTES, KILOBYTES], "g"),
  anyOf([LABELLED_ID, SERIAL_NUMBER], "g"),
  anyOf([LONG_NUMBER], "gi"),
];

/**
 * A key that is the same for every occurrence of one root cause, whichever app met it. It ignores times and
 * ids, and keeps what names the culprit, such as a host or an image.
 *
 * @example
 * const key = fingerprint(new Error("job 17 timed out after 30s"));
 * key === fingerprint(new Error("job 18 timed out after 31s")); // true
 */
export function fingerprint(failure: Envelope | Error): string {
  const { name, message } = rootCause(failure);
  // Only the ends, so that a long message hashes the same after `fit`.
  let text = sanitize(shorten(message, 1000));
  for (const varying of VARYING) text = text.replace(varying, "#");
  const identity = `${name}\n${text.replace(/\s+/g, " ").trim()}`;
  return `${VERSION}:${hash32(identity, 0x9e3779b1)}${hash32(identity, 0x85ebca6b)}`;
}

/** Multiply and shift, since this entry may not import a cryptographic hash. */
function hash32(text: string, multiplier: number): string {
  // Two more rounds spread the last characters over all the bits.
  const padded = `${text}\0\0`;
  let state = text.length;
  for (let index = 0; index < padded.length; index++) {
    state = Math.imul(state ^ padded.charCodeAt(index), multiplier);
    state ^= state >>> 15;
  }
  return (state >>> 0).toString(16).padStart(8, "0");
}
