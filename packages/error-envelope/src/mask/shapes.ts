// Secrets that nobody named, found by how they look or what stands before them.
// In each pattern, the groups hold what stands before the secret, and the rest of the match is the secret.
// None may backtrack over unbounded text.
import { anyOf, pattern } from "../text/pattern.js";
import { findBlocks } from "./blocks.js";
import { KEY, namesSecret } from "./names.js";
import type { Span } from "./span.js";

const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;
const UP_TO_FOOTER = /(?:(?!-----)[\s\S])+(?=-----END)/;
const BASE64_LINES = /(?:(?:\s|\\n){1,20}[\w+/=]{16,})+/;
// An excerpt keeps a key's lines, as they are counted.
const MASKED_LINE = /\n.{0,200}\*\*\*\n/;
const PRIVATE_KEY = pattern`(${KEY_HEADER})(?!${MASKED_LINE})(?:${UP_TO_FOOTER}|${BASE64_LINES})`;
const END_OF_PRIVATE_KEY = /(?:^[\w+/=]{1,80}\n){1,60}(?=-----END [A-Z ]{0,20}PRIVATE)/;

const URL_USER = /[^\s:/@]*:/;
// One with a slash must not start as a port does.
const URL_PASSWORD = /[^\s/"]+|(?!\d+\W)[^\s@"]{1,200}/;
const URL_TOKEN = /\w{20,}/;
const BEFORE_HOST = /(?=@(?!sha\d))/;
// JSON may escape a slash.
const AFTER_SCHEME = /:\\{0,3}\/\\{0,3}\//;
const URL_LOGIN = pattern`(${AFTER_SCHEME})(?:(${URL_USER})${URL_PASSWORD}|${URL_TOKEN})${BEFORE_HOST}`;
const GO_MYSQL_LOGIN = /(\w:)[^\s:"]{1,200}(?=@(?:tcp|unix)\()/;

const WRAPPED = / ?\n[ │]{0,20}(?=[\w~+/.=-]{20})/;
const AUTHORIZATION_SCHEME = pattern`(?:\bbearer|authorization\W{1,6}(?:basic|token))(?:${WRAPPED}| )`;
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
  // PEM in base64, as a kubeconfig or a TLS Secret has it.
  /LS0tLS1CRUdJTi[\w+/=]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
]);

// The end of a webhook's path is its credential.
const SLACK_WEBHOOK = /hooks\.slack\.com\/\w{1,20}\/(?:\w{1,24}\/){1,3}/;
const DISCORD_WEBHOOK = /discord(?:app)?\.com\/api\/(?:v\d{1,2}\/)?webhooks\/\w{1,24}\//;

const QUOTE = /\\?["']/;
const LOOKS_RANDOM = /(?!\/)(?=[\w+/=-]{0,40}\d)[\w+/=-]{16,}(?![\w.])/;
// Prose says `failed to fetch token: timeout`, so a colon or a space needs more evidence than `=`.
const COLON_BEFORE_QUOTED = /: {0,80}(?=["'][^\s,)\]])/;
const COLON_BEFORE_LAST_WORD = /:[ \t]{1,80}(?=[^\s"']+(?:$|[,;"']| ?}| +#))/;
// Terraform aligns its signs, and shows a change as `"old" -> "new"`.
const EQUALS = / {1,80}= (?:"[^"\n]{0,200}" -> (?="))?/;
// A variable as Kubernetes, ECS or CloudFormation lists it, in YAML, JSON, HCL or Go's own print.
const TO_VALUE = pattern`(?:[^\w{}]|\\n){1,80}(?:parameter)?value${QUOTE}? {0,9}[:=] ?`;
const NAME_AND_VALUE = pattern`${KEY}(?<=(?:name|key)\W{1,9}[\w.-]{1,80})${TO_VALUE}`;
// Between the words of a command: on one line, or as a list in JSON, Python or YAML.
const NEXT_ARGUMENT = / |\\?["'],\s{0,40}u?(?=\\?["'])|\n {0,40}- /;
const BEFORE_VALUE = anyOf([
  pattern`${KEY}(?:=|${QUOTE} ?(?::|=>) ?u?(?=${QUOTE}))`,
  pattern`(?<!\w )${KEY}(?:"?${EQUALS}|${COLON_BEFORE_QUOTED}|${COLON_BEFORE_LAST_WORD})`,
  /password: (?=\S*\d)|client-key-data"?: /,
  NAME_AND_VALUE,
  // Terraform's `var.db_password is "…"`.
  pattern`${KEY}(?<=[.[]"?[\w-]{1,80})(?:"\])? is (?=")`,
  // A registry login in a Docker config.
  /"auth": ?(?=")/,
  // Any other key is secret only by its value: `STRIPE_KEY`, but not `SORT_KEY=name`.
  pattern`[_?&]key=(?=["']?${LOOKS_RANDOM})`,
  // What makes a signed URL, or a webhook's, usable.
  /[?&][\w-]{0,20}sig(?:nature)?=|hooks\.slack\.com\/services\/\w{1,20}\/\w{1,20}\//,
  pattern`\bcurl\b.{0,200}?[ "'](?:-u|--user)${NEXT_ARGUMENT}["']?[^\s:]{1,80}:(?!$|\s)`,
  pattern`--[\w-]{0,30}${KEY}${NEXT_ARGUMENT}(?!${QUOTE}?[-<])`,
]);
// A short flag means a password only to some programs, and only in lower case.
const BEFORE_FLAG = /(?:[^\n|;&]{0,200}?[ "'])?/;
const REGISTRY_LOGIN = /(?:docker|podman|buildah|skopeo|registry|az|oc)\W{1,4}login/;
const SHORT_FLAG = anyOf([
  pattern`\b(?:mysql|mariadb)[a-z]{0,6}[ "']${BEFORE_FLAG}-p(?!\d+:\d)`,
  pattern`\b(?:sshpass\W{1,4}-p|${REGISTRY_LOGIN}[ "']${BEFORE_FLAG}-p|redis-cli[ "']${BEFORE_FLAG}-a)${NEXT_ARGUMENT}`,
]);

// Words that stand where a value would, and are the diagnosis: `--token not set`, `GITHUB_TOKEN: missing`.
const PROSE = /is|was|and|or|not|must|flag|option|needs|cannot|require./;
const STATE = /true|false|expired|missing|invalid|denied|forbidden/;
const DIAGNOSIS = pattern`(?:${PROSE}|${STATE})[,.;"']?(?!\S)`;
// What says that the value is elsewhere: `<none>`, `(sensitive value)`, or the start of a block.
const PLACEHOLDER = /<(?:none|nil|unset)>|\((?:sensitive|known after)|(?:null|[|>][-+]?|[{[])$/;
const END_OF_VALUE = pattern`,ValueFrom:|&[\w-]{1,30}=|${QUOTE}(?:[\s,:;)\]}]|$)`;
const BARE = pattern`(?!${END_OF_VALUE})\S`;
const QUOTED = pattern`(?!\k<quote>)\\?.`;
// Millions of repetitions would overflow the stack, so the end of a huge value is not looked for.
const BARE_VALUE = pattern`(?![="'])(?!${DIAGNOSIS}|${PLACEHOLDER})(?:${BARE}{100000}\S*|${BARE}+)`;
const QUOTED_VALUE = pattern`(?<quote>${QUOTE})(?:${QUOTED}{100000}.*|${QUOTED}+)`;
const VALUE = pattern`${QUOTED_VALUE}|${BARE_VALUE}`;
// In the Environment of `kubectl describe`, a value may have spaces.
const DESCRIBED = pattern`(_${KEY}(?<=^ {2,20}\w{1,80}): {2,80})(?![\s<"']|${DIAGNOSIS}|.{0,80}(?:fail|error|not )).+`;

const SHAPES = [
  new RegExp(PRIVATE_KEY, "g"),
  new RegExp(END_OF_PRIVATE_KEY, "gm"),
  new RegExp(URL_LOGIN, "g"),
  new RegExp(GO_MYSQL_LOGIN, "g"),
  new RegExp(AUTHORIZATION, "gi"),
  new RegExp(pattern`(?<![\w-])${TOKENS}`, "g"),
  new RegExp(pattern`(${SLACK_WEBHOOK}|${DISCORD_WEBHOOK})[\w-]{16,}`, "g"),
  new RegExp(pattern`(${BEFORE_VALUE})${VALUE}`, "gim"),
  new RegExp(pattern`(${SHORT_FLAG})(?!["']?[-,\]])${VALUE}`, "gm"),
  new RegExp(DESCRIBED, "gim"),
  // The value that a Terraform plan replaces.
  new RegExp(pattern`(${KEY}"? {1,80}= ")[^"\n]{1,200}(?=" -> )`, "gi"),
];

// Every shape holds one of these. Nearly all text has none, and is spared the patterns.
const KEY_CUE = /pass|pwd|secret|token|credential|cookie|key|private|bearer|basic|auth"/;
const COMMAND_CUE = /@|sig|curl|slack|discord|mysql|mariadb|login|redis-cli/;
const TOKEN_CUE =
  /gh._|pat[_-]|dop_|pypi-|xox|xapp|sk-|k_live|k_test|aiza|hvs\.|npm_|hf_|whsec|sg\.|a[ks]ia|eyj|ewoj|ls0t/;
const CUE = anyOf([KEY_CUE, COMMAND_CUE, TOKEN_CUE], "i");

// Enough to see the whole of a key that a pattern matched by its ending.
const KEY_START = 8;

export function findShapes(text: string): Span[] {
  if (!CUE.test(text)) return [];
  const spans = findBlocks(text);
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
