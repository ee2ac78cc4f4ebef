// What a variable's or a field's name says about its value.

// A key is secret by its ending, so `secretName` and `TOKEN_FILE` stay readable.
const SECRET_WORD =
  /pass(?:word|wd|phrase)|[_;-](?:pass|pwd)|secret|token|credentials?|cookie|(?:api|access|private|secret|signing|encryption|master|account|auth)[_-]?key/;
const QUALIFIER =
  /_(?!(?:\w{1,30}_)?(?:name|file|path|dir|id|ur[il]|type|ref\b|count|len|ttl|exp|endpoint|limit))\w{1,30}/;
export const KEY = `(?:${SECRET_WORD.source})(?:${QUALIFIER.source})?`;

const SECRET_KEY = new RegExp(`(?:${KEY}|authorization)$`, "i");

// Kubernetes logs which Secret it means as `secret="namespace/name"`.
const SECRET_OBJECT = /(?:(?:^|[^\w-]|--)[sS]|(?:[pP]ull|tls|TLS)[_-]?[sS])ecret\W*$/;
const NAMESPACED_NAME = /^[a-z\d][a-z\d-]{0,62}\/[a-z\d][a-z\d.-]{0,252}[,;:)\]}]*$/;

/** Whether a variable or field of this name, such as `DB_PASSWORD`, is taken to hold a secret. */
export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key);
}

/** Whether the value says which secret is meant, and so is none itself. */
export function namesSecret(key: string, value: unknown): boolean {
  return typeof value === "string" && NAMESPACED_NAME.test(value) && SECRET_OBJECT.test(key);
}
