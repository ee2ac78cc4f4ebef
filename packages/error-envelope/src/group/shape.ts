import { anyOf, pattern } from "../text/pattern.js";
import { NOT_IN_WORD, POD_SUFFIX, UUID, withoutIds } from "./ids.js";

// What tells faults apart, though it looks like a value.

const CODE = /-?(?:\d{1,5}|0x[\da-f]+|[a-z]{1,3}\d{2,5}|\d\d[a-z]\d\d)(?![.:/-]?\w)/;
const DATA_CODE = /zip|post|postal|area|country|promo|coupon|customer|product|bar|tracking/;
const OTHER_LABEL = /status|errno|signal|exit(?:ed)?(?: with)?|reason|hresult|\brc|\bhttp(?:\/[\d.]+)?/;
const CODE_LABEL = pattern`(?<!${DATA_CODE} ?)code|${OTHER_LABEL}`;
// These may also be followed by a count, as in `returned 5 rows`.
const OUTCOME = /err(?:or)?|(?:answered|returned|responded)(?: with)?|failed with/;
const LABELLED_CODE = pattern`(?<=${CODE_LABEL}[ :=("']{1,4})${CODE}`;
const OUTCOME_CODE = pattern`(?<=${OUTCOME}[ :=(]{1,3})${CODE}(?! (?:of|[a-z]+s)\b)`;
const REASON =
  /bad |un(?:auth|av|pro|sup)|forb|not [fai]|method|conflict|gone|too [ml]|internal|serv|gate|client/;
const HTTP_STATUS = pattern`^[45]\d\d\b|\b[45]\d\d(?=:? \(?${REASON})`;
const VENDOR_CODE = /\bORA-\d+|(?<![\w+])(?:TS|CS|E)\d{4,5}\b(?! \d\d:)|^\(\d+(?=,)|(?<=curl: \()\d+/;
const URL_HOST = /:\/\/[\w.[\]:-]+/;
const HOST_AND_PORT = /[\w.-]+(?::|'?,? port |', )\d+/;
const FAR_END = pattern`(?<=(?:connect\w* (?:to|call failed)|dial tcp)(?: host| server)?:? \(?)'?${HOST_AND_PORT}`;
const EXACT = [LABELLED_CODE, OUTCOME_CODE, HTTP_STATUS, VENDOR_CODE, URL_HOST, FAR_END];

// A name after one of these is a part of the system, and not the data that passes through it.
const PART = anyOf([
  /\w*image(?:url| name| tag)?|container|pod|node|deployment|set|namespace|secret|configmap|volume|claim|class|webhook|apps/,
  /service|unit|host|device|interface|queue|topic|bucket|state|resource|command|program|plugin|driver/,
  /module|package|function|env|var(?:iable)?|config\w* key|option|setting|field|table|relation|column|constraint|index|schema|for key/,
  /error|err|reason|\w*(?:status|code|type)|kind|op|operation|action|method|msg|message|cause|result/,
]);
const QUOTE = /\\?["'`‘’“”]/;
const QUOTED_PART = pattern`(?=${QUOTE})(?<=\b${PART}s?"?[:= ]{1,2})${QUOTE}(?![\d.]{7,}\W)[\w./:@-]+${QUOTE}`;
const FIELD_NAME = /(?<=[{,] ?)["'][a-z_]+["'](?=:)/;
const ROUTE = /(?<=\b(?:GET|POST|PUT|PATCH|DELETE) )\/[\w/:.-]*/;
const SYSTEM_PATH =
  /\/(?:etc|boot|dev|usr|s?bin)\/[\w./@-]+|\/[\w./-]+\.(?:conf|ya?ml|toml|ini|env|pem|sock)\b/;
const PROGRAM = /(?<=or directory: )'[a-z][\w-]*'/;
const NAMES = [
  QUOTED_PART,
  PROGRAM,
  FIELD_NAME,
  ROUTE,
  pattern`${QUOTE}?(?<![\w./-])${SYSTEM_PATH}${QUOTE}?`,
];

// What differs between two occurrences of one fault.

// Quotes may also hold a URL, or another program's whole message.
const IS_PROSE =
  /[^"'`’”]*(?::\/\/|\b(?:not?|is|was|to|for|failed|error|denied|invalid|cannot)\b(?<= \w+|(?= )))/;
const QUOTED = pattern`(?<![\w.)])${QUOTE}(?!${IS_PROSE})(?:[^"'\x60’”\n]|\w'\w){0,200}${QUOTE}(?!\w)`;
const ASSIGNED = pattern`(?<=[\w)]=)(?<!\b${PART}=)(?:\([^()]*\)|[^\s,;)\]}"'=]+)`;
const MONTH = /Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec/;
const DATE_IN_WORDS = pattern`\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?=\d|${MONTH})|${MONTH}(?=[ /-]+\d))`;
const PATH = /(?:[~.]*\/|[a-z]:\\|[\w.@-]+\/(?=[\w.@-]+(?:\/|\.\w)))[^\s"'`,;:()<>[\]{}]+/;
const DATA_FILE = /[\w-]+\.(?:jpe?g|png|gif|mp[34]|pdf|csv|xlsx?|docx?|txt|zip|gz|log|tmp)\b/;
const EMAIL_OR_ARN = /[\w.+-]+@[\w-]+\.[\w.]+|arn:\S+/;
const HEX_GROUPS = /(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}\b/;
const CLIENT = /(?<=\bfrom )[\w-]+(?:\.[\w-]+){2,}/;
const NOT_A_USER = /(?:id|name|input|data|account|session|request|with|in|on|to|and|not|is|of|by|at)\b/;
const USER = pattern`(?<=(?:unknown|invalid|illegal|no such) user )[\w.-]+(?= from| by| \[|(?<!id|name|input|data)$)`;
const FOR_USER = pattern`(?<=for user )(?!${NOT_A_USER})[\w.-]+`;
const LOGIN = /(?<=\bfor )[\w.-]+(?= from \d+\.\d)|(?<=[ _-]id[:=] ?)[\w-]+/;
// A private name without a number is a service's, and stays. So does an API's.
const PUBLIC_HOST =
  /(?!api\.)(?:[a-z\d-]{1,63}\.){1,8}(?:com|net|org|edu|gov|io|(?:com?|edu|ac|net|org)\.[a-z]{2})/;
const MACHINE = /(?=[a-z.-]{0,60}\d)(?:[a-z\d-]{1,63}\.){1,8}(?:internal|local|localdomain|lan|corp)/;
const HOST = pattern`${anyOf([PUBLIC_HOST, MACHINE])}(?!\.?[\w-])`;
const BASE64 = /(?=[a-z+/]{0,30}\d)[a-z\d+/]{24,}=+/;
const TOKENS = [PATH, DATA_FILE, EMAIL_OR_ARN, HEX_GROUPS, HOST, BASE64, CLIENT, USER, FOR_USER, LOGIN];
const WHOLE_TOKEN = pattern`(?<![\w.@/-])${anyOf(TOKENS)}`;
// `backup1` keeps its word.
const WITH_DIGITS = /(?<![a-z\d])(?!(?![a-f]+\d)[a-z]{4,}\d+(?![a-z\d]))(?:[a-z]*\d[a-z\d]*|[a-f]{8,}\b)|\d+/;
const VARYING = [QUOTED, ASSIGNED, DATE_IN_WORDS, UUID, POD_SUFFIX, WHOLE_TOKEN, WITH_DIGITS];

const KINDS = anyOf([pattern`(${anyOf(EXACT)})`, pattern`(${anyOf(NAMES)})`, ...VARYING]);
const TOKEN = anyOf([pattern`(?! )${NOT_IN_WORD}${KINDS}`], "gi");

// What a tool or a driver puts around a message, and what a URL has beside its host.
const LEVEL = /^(?:(?:error|fatal|pq): +)+/;
const AROUND = anyOf([LEVEL, / \(SQLSTATE \w+\)/, /[\s.]$/], "gi");
const URL = /(?<=\w:\/\/)(?:[^\s/@]*@)?([\w.[\]:-]*[\w\]])(?:[/?#][^\s"'`)]*)?/g;

// A value may be made of several: `A-#`, `-#.# MB`, `#, #, #`, `#-ab-#`.
const UNIT =
  / ?(?:%|(?:[kmgt]i?b|b|bytes?|[mnµ]?s|sec|(?:milli)?seconds?|minutes?|hours?|days?|[ap]m|UTC|GMT)\b)/;
const JOINT = /[-_.:,/+ ]{0,3}|[-_.](?:[a-z]+[-_.]){1,3}/;
const PIECE = pattern`#(?:${UNIT}|[-_][a-z]{1,2}\b)?`;
const VALUE = anyOf([pattern`(?:\b[a-z]{1,2}[-_]|[-+](?<![a-z].))?-?${PIECE}(?:${JOINT}${PIECE})*`], "gi");
const EMPTY_VALUE = /(?<=\w=)(?=[ ,;)\]]|$)/g;

// Only its capitals tell `AADSTS50173:` from a machine's name, and the tokens ignore case.
const LEADING_CODE = /^[A-Z]{2,8}\d{3,6}(?=: )/;

const ANY_HOST = anyOf([pattern`(?<![\w.@-])${HOST}`], "gi");

/** The host names that vary in its shape, for a message that says little else. */
export function hostsLostFrom(message: string, shape: string): string[] {
  return (message.match(ANY_HOST) ?? []).filter((host) => !shape.includes(host)).slice(0, 3);
}

/** The message with `#` for what varies: numbers, ids, addresses, paths and quoted values. Words stay. */
export function shapeOf(message: string): string {
  const code = LEADING_CODE.exec(message)?.[0] ?? "";
  return (
    code +
    message
      .slice(code.length)
      .replace(/\s+/g, " ")
      .replace(AROUND, "")
      .replace(URL, "$1")
      .replace(TOKEN, (_, exact, name) => exact ?? (name ? withoutIds(name) : "#"))
      .replace(VALUE, "#")
      .replace(EMPTY_VALUE, "#")
      .trim()
  );
}
