// The sentence that a server sends with an HTTP status of 5xx.
import { pattern } from "../patterns.js";

const PHRASE = /Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out/i;
const STATUS = pattern`(?<![\w.]|\w:)5[0-3]\d(?::? \(?(?:Server Error: )?${PHRASE}\)?)?(?: (?:for url:?|for|from) \S{1,300}?)?`;
const LABEL = /[.,;]? (?:errors?|(?:response )?body|message|reason|response)/i;
const JSON_KEY = /\{.{0,120}?"(?:message|error|detail|msg|reason)": ?"/i;
const SAYS_NOTHING = {
  phrase: pattern`(?:the )?(?:\d+ )?(?:Server Error|${PHRASE})`,
  vague:
    /(?:an? )?(?:internal|unexpected|unknown) (?:server )?(?:error|exception)|an error (?:has )?occurred/i,
  request:
    /(?:GET|HEAD|PUT|POST|PATCH|DELETE) (?:http|\/)|request failed|failed to (?:process|handle) (?:the )?request/i,
  apology:
    /something went wrong|(?:the server|we) encountered|please |try again|retrying|giving up|sorry|oops/i,
};
const SENTENCE = /(?=[a-z][^\s"]{0,80} [^\s"]{1,80} \S)(?:[^"\\]|\\.|"(?![,})]|$)){1,200}/i;

/** Its one group is the sentence. */
export const STATED_REASON = pattern`${STATUS}${LABEL}?(?::| -| \((?="))[ *"']{1,6}${JSON_KEY}?(?!${SAYS_NOTHING})(${SENTENCE})`;
