// Secrets that nobody named, found by how they look or what stands before them.
import { KEY, namesSecret } from "./names.js";
import type { Span } from "./span.js";

// Words that stand where a value would, and are the diagnosis: `--token not set`, `GITHUB_TOKEN: missing`.
const NO_WORD =
  /(?!(?:is|was|and|or|not|must|flag|option|needs|cannot|require.|true|false|expired|missing|invalid|denied|forbidden)[,.;"']?(?!\S))/
    .source;

// Prose says `failed to fetch token: timeout`, so a colon or a space needs more evidence than `=`.
const BEFORE_VALUE = [
  `${KEY}(?:=|\\\\?["'] ?(?::|=>) ?(?=\\\\?["']))`,
  `(?<!\\w )${KEY}(?: = |: ?(?=["'][^\\s,)\\]])|: (?=[^\\s"']+(?:$|[,;"']| ?})))`,
  "password: (?=\\S*\\d)",
  // A registry login in a Docker config.
  '"auth": ?(?=")',
  // Any other key is secret only when its value looks random: `STRIPE_KEY`, but not `SORT_KEY=name`.
  String.raw`[_?&]key=(?=["']?(?!/)(?=[\w+/=-]{0,40}\d)[\w+/=-]{16,}(?![\w.]))`,
  // What makes a signed URL, or a webhook's, usable.
  String.raw`[?&][\w-]{0,20}sig(?:nature)?=|hooks\.slack\.com/services/\w{1,20}/\w{1,20}/`,
  String.raw`\bcurl (?:.{0,200}? )?(?:-u|--user) ["']?[^\s:]{1,80}:(?!$|\s)`,
  `--[\\w-]{0,30}${KEY}(?: |["'], ?(?=["']))(?!["']?[-<])`,
].join("|");
const VALUE = String.raw`(?:(\\?["'])(?:(?!\2)\\?.)+|(?![="'])${NO_WORD}(?:(?!&[\w-]{1,30}=|\\?["'](?:[\s,:;)\]}]|$))\S)+)`;

const TOKENS = [
  /(?:gh[pousr]_|github_pat_|glpat-|dckr_pat_|dop_v1_|pypi-Ag|shpat_)[\w-]{16,}/,
  /(?:xox[abprs]-|xapp-|sk-ant-|sk-proj-|[sr]k_(?:live|test)_|AIza|hvs\.)[\w-]{16,}/,
  /(?:npm_|hf_|sk-)[a-zA-Z\d]{32,}/,
  /whsec_[\w+/=-]{16,}/,
  /SG\.[\w-]{16,}(?:\.[\w-]{16,})?/,
  /A[KS]IA[A-Z\d]{16}/,
  // A Docker config in base64, as a pull Secret has it: `{"auths":`, on one line or as Docker writes it.
  /(?:eyJhdXRocyI6|ewoJImF1dGhzIjo)[\w+/=]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];

// The end of a webhook's path is its credential.
const WEBHOOKS = [
  /hooks\.slack\.com\/\w{1,20}\/(?:\w{1,24}\/){1,3}/,
  /discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks\/\w{1,24}\//,
];

const anyOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join("|");

// The secret is what follows the first two groups. None may backtrack over unbounded text.
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)()(?:(?:(?!-----)[\s\S])+(?=-----END)|(?:(?:\s|\\n){1,20}[\w+/=]{16,})+)/g,
  /()()(?:^[\w+/=]{1,80}\n){1,60}(?=-----END [A-Z ]{0,20}PRIVATE)/gm,
  /(:\/\/)(?:([^\s:/@]*:)(?:[^\s/"]+|(?!\d+\W)[^\s@"]{1,200})|\w{20,})(?=@(?!sha\d))/g,
  // A MySQL address, as Go writes it.
  /(\w:)()[^\s:"]{1,200}(?=@(?:tcp|unix)\()/g,
  /(\bbearer |authorization\W{1,6}(?:basic|token) )()(?!\w+="?\w|auth|credential|tokens|expired|header|scheme)[\w~+/.=-]{6,}/gi,
  new RegExp(String.raw`()()(?<![\w-])(?:${anyOf(TOKENS)})`, "g"),
  new RegExp(String.raw`(${anyOf(WEBHOOKS)})()[\w-]{16,}`, "g"),
  new RegExp(`(${BEFORE_VALUE})${VALUE}`, "gim"),
];

// Nearly all text has none of these, and is spared the patterns.
const SUSPECT =
  /pass|pwd|secret|token|credential|cookie|key|private|bearer|basic|auth"|@|sig|curl|slack|discord|gh._|pat[_-]|dop_|pypi-|xox|xapp|sk-|k_live|k_test|aiza|hvs\.|npm_|hf_|whsec|sg\.|a[ks]ia|eyj|ewoj/i;

// Enough to see the whole of a key that a pattern matched by its ending.
const KEY_START = 8;

export function findShapes(text: string): Span[] {
  const spans: Span[] = [];
  if (!SUSPECT.test(text)) return spans;
  for (const pattern of PATTERNS) {
    // Not `matchAll`, which copies the pattern each time. A search that was interrupted has left its position.
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const { index, 0: whole, 1: first = "", 2: second = "" } = match;
      const [start, end] = [index + first.length + second.length, index + whole.length];
      const key = text.slice(Math.max(0, index - KEY_START), start);
      if (!namesSecret(key, text.slice(start, end))) spans.push({ start, end });
    }
  }
  return spans;
}
