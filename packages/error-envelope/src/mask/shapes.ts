// Secrets that nobody named, found by how they look or what stands before them.
// In each pattern, the groups hold what stands before the secret, and the rest of the match is the secret.
// None may backtrack over unbounded text.
import { anyOf, pattern } from "../text/pattern.js";
import { KEY, namesSecret } from "./names.js";
import type { Span } from "./span.js";

const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const UP_TO_FOOTER = /(?:(?!-----)[\s\S])+(?=-----END)/;
const BASE64_LINES = /(?:(?:\s|\\n){1,20}[\w+/=]{16,})+/;
const PRIVATE_KEY = pattern`(${KEY_HEADER})(?:${UP_TO_FOOTER}|${BASE64_LINES})`;
const END_OF_PRIVATE_KEY = /(?:^[\w+/=]{1,80}\n){1,60}(?=-----END [A-Z ]{0,20}PRIVATE)/;

const URL_USER = /[^\s:/@]*:/;
// One with a slash must not start as a port does.
const URL_PASSWORD = /[^\s/"]+|(?!\d+\W)[^\s@"]{1,200}/;
const URL_TOKEN = /\w{20,}/;
const BEFORE_HOST = /(?=@(?!sha\d))/;
const URL_LOGIN = pattern`(://)(?:(${URL_USER})${URL_PASSWORD}|${URL_TOKEN})${BEFORE_HOST}`;
const GO_MYSQL_LOGIN = /(\w:)[^\s:"]{1,200}(?=@(?:tcp|unix)\()/;

const AUTHORIZATION_SCHEME = /\bbearer |authorization\W{1,6}(?:basic|token) /;
const CHALLENGE_OR_PROSE = /\w+="?\w|auth|credential|tokens|expired|header|scheme/;
const AUTHORIZATION = pattern`(${AUTHORIZATION_SCHEME})(?!${CHALLENGE_OR_PROSE})[\w~+/.=-]{6,}`;

const TOKENS = anyOf([
  /(?:gh[pousr]_|github_pat_|glpat-|dckr_pat_|dop_v1_|pypi-Ag|shpat_)[\w-]{16,}/,
  /(?:xox[abprs]-|xapp-|sk-ant-|sk-proj-|[sr]k_(?:live|test)_|AIza|hvs\.)[\w-]{16,}/,
  /(?:npm_|hf_|sk-)[a-zA-Z\d]{32,}/,
  /whsec_[\w+/=-]{16,}/,
  /SG\.[\w-]{16,}(?:\.[\w-]{16,})?/,
  /A[KS]IA[A-Z\d]{16}/,
  // A Docker config in base64, as a pull Secret has it: `{"auths":`, on one line or as Docker writes it.
  /(?:eyJhdXRocyI6|ewoJImF1dGhzIjo)[\w+/=]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
]);

// The end of a webhook's path is its credential.
const SLACK_WEBHOOK = /hooks\.slack\.com\/\w{1,20}\/(?:\w{1,24}\/){1,3}/;
const DISCORD_WEBHOOK = /discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks\/\w{1,24}\//;

const QUOTE = /\\?["']/;
const LOOKS_RANDOM = /(?!\/)(?=[\w+/=-]{0,40}\d)[\w+/=-]{16,}(?![\w.])/;
// Prose says `failed to fetch token: timeout`, so a colon or a space needs more evidence than `=`.
const COLON_BEFORE_QUOTED = /: ?(?=["'][^\s,)\]])/;
const COLON_BEFORE_LAST_WORD = /: (?=[^\s"']+(?:$|[,;"']| ?}))/;
const BEFORE_VALUE = anyOf([
  pattern`${KEY}(?:=|${QUOTE} ?(?::|=>) ?(?=${QUOTE}))`,
  pattern`(?<!\w )${KEY}(?: = |${COLON_BEFORE_QUOTED}|${COLON_BEFORE_LAST_WORD})`,
  /password: (?=\S*\d)/,
  // A registry login in a Docker config.
  /"auth": ?(?=")/,
  // Any other key is secret only by its value: `STRIPE_KEY`, but not `SORT_KEY=name`.
  pattern`[_?&]key=(?=["']?${LOOKS_RANDOM})`,
  // What makes a signed URL, or a webhook's, usable.
  /[?&][\w-]{0,20}sig(?:nature)?=|hooks\.slack\.com\/services\/\w{1,20}\/\w{1,20}\//,
  /\bcurl (?:.{0,200}? )?(?:-u|--user) ["']?[^\s:]{1,80}:(?!$|\s)/,
  pattern`--[\w-]{0,30}${KEY}(?: |["'], ?(?=["']))(?!["']?[-<])`,
]);

// Words that stand where a value would, and are the diagnosis: `--token not set`, `GITHUB_TOKEN: missing`.
const PROSE = /is|was|and|or|not|must|flag|option|needs|cannot|require./;
const STATE = /true|false|expired|missing|invalid|denied|forbidden/;
const DIAGNOSIS = pattern`(?:${PROSE}|${STATE})[,.;"']?(?!\S)`;
const END_OF_VALUE = pattern`&[\w-]{1,30}=|${QUOTE}(?:[\s,:;)\]}]|$)`;
const BARE_VALUE = pattern`(?![="'])(?!${DIAGNOSIS})(?:(?!${END_OF_VALUE})\S)+`;
const QUOTED_VALUE = pattern`(?<quote>${QUOTE})(?:(?!\k<quote>)\\?.)+`;

const SHAPES = [
  new RegExp(PRIVATE_KEY, "g"),
  new RegExp(END_OF_PRIVATE_KEY, "gm"),
  new RegExp(URL_LOGIN, "g"),
  new RegExp(GO_MYSQL_LOGIN, "g"),
  new RegExp(AUTHORIZATION, "gi"),
  new RegExp(pattern`(?<![\w-])${TOKENS}`, "g"),
  new RegExp(pattern`(${SLACK_WEBHOOK}|${DISCORD_WEBHOOK})[\w-]{16,}`, "g"),
  new RegExp(pattern`(${BEFORE_VALUE})(?:${QUOTED_VALUE}|${BARE_VALUE})`, "gim"),
];

// Every shape holds one of these. Nearly all text has none, and is spared the patterns.
const KEY_CUE = /pass|pwd|secret|token|credential|cookie|key|private|bearer|basic|auth"/;
const URL_CUE = /@|sig|curl|slack|discord/;
const TOKEN_CUE =
  /gh._|pat[_-]|dop_|pypi-|xox|xapp|sk-|k_live|k_test|aiza|hvs\.|npm_|hf_|whsec|sg\.|a[ks]ia|eyj|ewoj/;
const CUE = anyOf([KEY_CUE, URL_CUE, TOKEN_CUE], "i");

// Enough to see the whole of a key that a pattern matched by its ending.
const KEY_START = 8;

export function findShapes(text: string): Span[] {
  const spans: Span[] = [];
  if (!CUE.test(text)) return spans;
  for (const shape of SHAPES) {
    // Not `matchAll`, which copies the pattern each time. A search that was interrupted has left its position.
    shape.lastIndex = 0;
    for (let match = shape.exec(text); match; match = shape.exec(text)) {
      const [whole, ...groups] = match;
      const start = match.index + groups.join("").length;
      const end = match.index + whole.length;
      const key = text.slice(Math.max(0, match.index - KEY_START), start);
      if (!namesSecret(key, text.slice(start, end))) spans.push({ start, end });
    }
  }
  return spans;
}
