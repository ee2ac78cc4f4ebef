import { clean } from "./clean.js";

export const MASK = "***";

// A key is secret by its ending, so `secretName` and `TOKEN_FILE` stay readable.
const KEY =
  /(?:pass(?:word|wd|phrase)|[_;-](?:pass|pwd)|secret|token|credentials?|cookie|(?:api|access|private|secret|signing|encryption|master|account|auth)[_-]?key)(?:_(?!(?:\w{1,30}_)?(?:name|file|path|dir|id|ur[il]|type|ref\b|count|len|ttl|exp|endpoint|limit))\w{1,30})?/
    .source;
const SECRET_KEY = new RegExp(`(?:${KEY}|authorization)$`, "i");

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

// Each keeps its first two groups and masks the rest. None may backtrack over unbounded text.
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)()(?:(?:(?!-----)[\s\S])+(?=-----END)|(?:(?:\s|\\n){1,20}[\w+/=]{16,})+)/g,
  /()()(?:^[\w+/=]{1,80}\n){1,60}(?=-----END [A-Z ]{0,20}PRIVATE)/gm,
  /(:\/\/)(?:([^\s:/@]*:)(?:[^\s/"]+|(?!\d+\W)[^\s@"]{1,200})|\w{20,})(?=@(?!sha\d))/g,
  // A MySQL address, as Go writes it.
  /(\w:)()[^\s:"]{1,200}(?=@(?:tcp|unix)\()/g,
  /(\bbearer |authorization\W{1,6}(?:basic|token) )()(?!\w+="?\w|auth|credential|tokens|expired|header|scheme)[\w~+/.=-]{6,}/gi,
  /()()(?<![\w-])(?:(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-ant-|sk-proj-|[sr]k_live_|AIza|hvs\.)[\w-]{16,}|(?:npm_|hf_|sk-)[a-zA-Z\d]{32,}|A[KS]IA[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g,
  new RegExp(`(${BEFORE_VALUE})${VALUE}`, "gim"),
];

// Nearly all text has none of these, and is spared the patterns.
const SUSPECT =
  /pass|pwd|secret|token|credential|cookie|key|private|bearer|basic|auth"|@|gh._|_pat_|glpat|xox|sk-|_live_|aiza|hvs\.|npm_|hf_|a[ks]ia|eyj|sig|slack|curl/i;

// A failure tends to come many times over, with the same frames and mostly the same words.
// The last few of each length, because hashing a stack for a set takes longer than comparing it.
const harmless: string[][] = Array.from({ length: 64 }, () => []);

/**
 * Strips escape codes and control characters, and masks `secrets` (from 6 characters) and whatever
 * looks like one. The patterns are best effort.
 */
export function sanitize(text: string, secrets?: Iterable<string>): string {
  return scrub(text, spellings(secrets));
}

/** Whether a variable or field of this name, such as `DB_PASSWORD`, is taken to hold a secret. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key);
}

export function scrub(raw: string, literals: string[]): string {
  const recent = harmless[raw.length % 64] ?? [];
  if (recent.includes(raw) && !literals.some((literal) => raw.includes(literal))) return raw;
  const text = mask(clean(raw), literals);
  if (text === raw && raw.length < 4000) {
    if (recent.length > 3) recent.length = 0;
    // A copy, as a slice keeps the whole of a large text alive.
    recent.push(` ${raw}`.slice(1));
  }
  return text;
}

function mask(text: string, literals: string[]): string {
  let masked = text;
  for (const literal of literals) masked = masked.replaceAll(literal, MASK);
  if (SUSPECT.test(masked)) for (const pattern of PATTERNS) masked = masked.replace(pattern, `$1$2${MASK}`);
  // Masking one secret can bare the shape of another.
  return masked === text ? text : mask(masked, literals);
}

/** Each secret as it may be printed: plain, in a URL and in JSON. Longest first, as one may hold another. */
export function spellings(secrets?: Iterable<unknown>): string[] {
  if (!secrets) return [];
  return [...secrets]
    .flatMap((secret) => {
      if (typeof secret !== "string" || secret.length < 6) return [];
      const plain = clean(secret);
      return [plain, plain.trim(), encodeURIComponent(plain), JSON.stringify(secret).slice(1, -1)];
    })
    .filter((spelling) => spelling.length > 5)
    .sort((a, b) => b.length - a.length);
}
