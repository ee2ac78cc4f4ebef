// Credentials also say who logs in and where. Whatever does not clearly say so is taken for a secret.
import { isIP } from "node:net";

const WHO =
  "user|username|userid|login|email|mail|owner|account|client|tenant|org|organi[sz]ation|group|role";
const WHERE = `host|hostname|fqdn|server|address|addr|ip|port|url|uri|endpoint|proxy|registry|domain|realm
  |region|zone|location|datacenter|cluster|namespace|project|subscription|instance|app|application|database
  |db|dbname|schema|bucket|repo|repository|path|file|dir|env|environment`.replace(/\s/g, "");
const HOW =
  "name|type|scheme|protocol|method|mode|version|scope|audience|issuer|timeout|ttl|expires_(?:in|at|on)";

// By its last word, so `db_user` and `client_id` are plain, and `user_code` and `session_id` are not.
const PLAIN_NAME = new RegExp(`(?:^|_)(?:(?:${WHO}|${WHERE})(?:_?(?:id|arn))?|${HOW})(?:e?s)?(?:_?\\d+)?$`);
const RUN_TOGETHER = /(?:user|host)(?:name)?$/;
const LOGIN_NAME = new RegExp(`(?:^|_)(?:${WHO})s?$`);
// These overrule the last word, as in `webhook_url` and `{"passwords": {"db": ...}}`.
const SECRET_NAME =
  /hook|signed|(?:^|_)(?:pass(?:words?)?|pwd?|pin|sas|secrets|tokens|keys)_|^key_|secret_ur/;
// So does `{"token": {"app": ...}}`, though `{"secret": {"host": ...}}` is a whole login.
const SECRET_FOR =
  /(?:secret|token|key|auth)_(?:app|application|client|cluster|db|database|project|registry|repo)$/;
const RANDOM_WORD = /(?=[\w-]{0,200}\d)[\w-]{16}/;
const HOST = /^(?:[a-z\d-]{1,63}\.)+(?:[a-z]{2}|com|net|org|edu|gov|corp|lan|local|internal|test|example)$/;

/**
 * Whether a credential is a username, a host or the like. It may still hold a secret, as a URL does its
 * password. `name` has the words of each field on the way to it.
 */
export function isPlain(name: string, text: string): boolean {
  if (SECRET_NAME.test(name) || SECRET_FOR.test(name)) return false;
  // `user:password`, as curl takes it.
  if (LOGIN_NAME.test(name) && /^[^:]*:/.test(text) && !text.startsWith("arn:")) return isAddress(text);
  return PLAIN_NAME.test(name) || RUN_TOGETHER.test(name) ? !grantsAccess(text) : isAddress(text);
}

export function isHost(text: string): boolean {
  return HOST.test(text);
}

/** `apiUser`, `API-USER` and `api.user` are all `api_user`. */
export function wordsOf(name: string): string {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, "_")
    .replace(/[\s.-]+/g, "_")
    .toLowerCase();
}

/** A webhook, a signed URL, or `user:password@host`. */
function grantsAccess(text: string): boolean {
  const url = urlOf(text);
  if (!url) return /^[^\s:/@]+[:/][^\s/@]+@(?!sha256:)/.test(text);
  return /hooks?\/|\w{32}/.test(url.pathname) || RANDOM_WORD.test(url.search + url.hash);
}

function urlOf(text: string): URL | undefined {
  return /^[a-z][a-z\d+]*:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

function isAddress(text: string): boolean {
  const url = urlOf(text);
  if (!url) return isIP(text) !== 0 || (isHost(text) && !RANDOM_WORD.test(text));
  const { username, password, pathname, search, hash } = url;
  // A login without a password is a token.
  return (username === "" || password !== "") && !RANDOM_WORD.test(pathname + search + hash);
}
