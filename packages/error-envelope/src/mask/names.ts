// What a variable's or a field's name says about its value.
import { pattern } from "../text/pattern.js";

// A key is secret by its ending, so `secretName` and `TOKEN_FILE` stay readable.
const PASSWORD = /pass(?:word|wd|phrase)|[_;-](?:pass|pwd)/;
const KIND_OF_KEY = /api|access|private|secret|signing|encryption|master|account|auth/;
const SECRET_WORD = pattern`${PASSWORD}|secret|token|credentials?|cookie|${KIND_OF_KEY}[_-]?key`;
const ABOUT_A_SECRET = /name|file|path|dir|id|ur[il]|type|ref\b|count|len|ttl|exp|endpoint|limit/;
// As in `TOKEN_PROD`.
const QUALIFIER = pattern`_(?!(?:\w{1,30}_)?${ABOUT_A_SECRET})\w{1,30}`;
export const KEY = pattern`${SECRET_WORD}${QUALIFIER}?`;

const SECRET_KEY = new RegExp(pattern`(?:${KEY}|authorization)$`, "i");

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
