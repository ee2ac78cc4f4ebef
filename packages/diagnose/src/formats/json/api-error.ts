import type { Finding } from "../../finding/finding.js";
import { isObject, type JsonObject, textOf, unescapeText } from "../../lines/json.js";
import { anyOf } from "../../patterns.js";
import { joined, wordsOf } from "../shared/reasons.js";
import { parseLoosely } from "./parse.js";

const MESSAGE_KEYS = [
  ...["message", "Message", "errorMessage", "ErrorMessage", "error_message", "error_description"],
  ...["errorSummary", "grpc_message", "msg", "detail", "description", "statusMessage", "title"],
];
const CODE_KEYS = ["code", "Code", "errorCode", "ErrorCode", "error_code", "errorType", "__type", "status"];
// These hold a code if they are one word, and else a sentence.
const CODE_OR_MESSAGE_KEYS = ["reason", "error", "type"];
const ERROR_KEYS = ["error", "Error", "errors", "Errors", "odata.error", "errorMessages"];
// Where an error keeps what led to it, the most telling first.
const INNER_KEYS = [
  ...ERROR_KEYS,
  ...["details", "Details", "innererror", "innerError", "caused_by", "root_cause", "failed_shards", "reason"],
  ...["cause", "causes", "errorCauses", "fieldViolations", "violations", "failures", "detail"],
  ...["properties", "statusMessage", "body", "response"],
];
// These may hold text as well, which is often JSON again.
const INNER_TEXT_KEYS = ["details", "cause", "body", "response"];
const STATUS_PHRASE = /^(?:[A-Z][a-z]+ ?){1,4}$/;
const SAYS_NOTHING = anyOf({
  pointer: /\b(?:see|check|list) (?:\w+ ){0,3}(?:details|errors)\b|\bfor (?:more )?details\b/i,
  several: /(?:^|: )(?:at least one|one or more|multiple errors?|all shards failed)/i,
  azure: /terminal provisioning state|reported preflight validation errors/i,
  status:
    /^(?:bad request|validation (?:failed|error)|request contains an invalid argument|error|failed)\.?$/i,
});
const JSON_START = /(?:\[\s{0,40})?\{(?:\s|\\+[rnt]){0,80}(?:(\\*)"|u?'|[a-z]\w{0,30}: ['"{[\d])/g;
const MAX_STARTS = 8;
const MAX_LEVELS = 200;
const MAX_LENGTH = 2 ** 18;
const ONE_SENTENCE = 260;

export interface Embedded {
  before: string;
  error: Finding;
  after: string;
  /** Its fields say that it is an error, and not just any object with a message. */
  isStated: boolean;
}

/** Shared by all levels of one reading, which bounds it however they nest. */
interface Room {
  levels: number;
  characters: number;
}

const freshRoom = (): Room => ({ levels: MAX_LEVELS, characters: 8 * MAX_LENGTH });

/** The most specific code and message of an API's error. */
export function readApiError(value: unknown): Finding | undefined {
  return mostSpecific(value, freshRoom());
}

/** Whether the fields of a value say that it is an error. */
export function statesError(value: unknown): boolean {
  if (Array.isArray(value)) return isObject(value[0]) && statesError(value[0]);
  if (!isObject(value)) return false;
  if (ERROR_KEYS.some((key) => hasContent(value[key]))) return true;
  if (textOf(value, "errorMessage", "__type", "errorCode", "ErrorCode", "errorSummary")) return true;
  if (isObject(value.properties) && hasContent(value.properties.error)) return true;
  const codes = [value.code, value.Code, value.status, value.statusCode].filter((code) => !isObject(code));
  return codes.some((code) => typeof code !== "object" && /^(?:[45]\d\d$|fail|error)/i.test(String(code)));
}

/** The first JSON in some text that tells of an error, with the words around it. */
export function embeddedIn(whole: string, room = freshRoom()): Embedded | undefined {
  if (whole.length > MAX_LENGTH || !whole.includes("{")) return undefined;
  let [from, starts] = [0, 0];
  for (const { 1: backslashes = "", index } of whole.matchAll(JSON_START)) {
    if (index < from) continue;
    room.characters -= whole.length;
    if (++starts > MAX_STARTS || room.characters < 0) break;
    // Python prints a response's bytes with each backslash doubled.
    const isBytes = whole.startsWith("b'", index - 2);
    const text = unescaped(whole.slice(index), isBytes ? 1 : backslashes.length);
    const { value, end } = parseLoosely(text);
    const error = mostSpecific(value, room);
    const isStated = statesError(value) || (error?.name !== undefined && !/\w/.test(text.slice(end)));
    if (error) return { before: tidied(whole.slice(0, index)), error, after: text.slice(end), isStated };
    from = index + end;
  }
  return undefined;
}

function mostSpecific(value: unknown, room: Room): Finding | undefined {
  if (room.levels-- <= 0) return undefined;
  if (Array.isArray(value)) return firstSpecific(value, room);
  if (!isObject(value)) return undefined;
  const own = ownWords(value, room);
  const nested: unknown[] = INNER_KEYS.map((key) => value[key]).filter(
    (one) => typeof one === "object" && one !== null,
  );
  // Beside a message, `error` is either the name of a status or the reason.
  const reason = textOf(value, "error");
  if (reason?.includes(" ") && textOf(value, "message", "msg") && !STATUS_PHRASE.test(reason.slice(0, 60)))
    nested.push(reason);
  const inner = firstSpecific(
    [...nested, ...INNER_TEXT_KEYS.flatMap((key) => textOf(value, key) ?? [])],
    room,
  );
  if (!own || !inner) return own ?? inner;
  if (own.message.includes(inner.message))
    return own.name || own.code ? own : { ...inner, message: own.message };
  if (SAYS_NOTHING.test(own.message) || inner.message.includes(own.message)) return inner;
  const both = joined(own, { message: inner.message });
  if (both.message.length <= ONE_SENTENCE) return { ...own, ...both, name: inner.name ?? own.name };
  return inner.name || inner.code ? inner : own;
}

function firstSpecific(members: unknown[], room: Room): Finding | undefined {
  let vague: Finding | undefined;
  for (const member of members.slice(0, 20)) {
    const found = typeof member === "string" ? inText(member, room) : mostSpecific(member, room);
    if (found && !SAYS_NOTHING.test(found.message)) return found;
    vague ??= found;
  }
  return vague;
}

function ownWords(object: JsonObject, room: Room): Finding | undefined {
  const isWord = (text: string): boolean => /^[A-Za-z][\w.#-]*$/.test(text);
  const texts = (keys: string[]): string[] => keys.flatMap((key) => textOf(object, key) ?? []);
  const either = texts(CODE_OR_MESSAGE_KEYS);
  const code = [...texts(CODE_KEYS), ...either]
    .find((text) => isWord(text) && !/^(?:fail(?:ed|ure)?|error|unknown)$/i.test(text))
    ?.replace(/^.*#/, "");
  const sentences = [...texts(MESSAGE_KEYS), ...either.filter((text) => /\s/.test(text))];
  const text = sentences.find((one) => !SAYS_NOTHING.test(one)) ?? sentences[0] ?? textOf(object, "error");
  // GitHub names the field and gives no sentence.
  const field = textOf(object, "field");
  const said = text === undefined ? field && code && { message: field } : inText(text, room);
  if (!said) return undefined;
  if (said.name || said.code) return said;
  const message = field && !said.message.includes(field) ? `${field}: ${said.message}` : said.message;
  if (!code || message.includes(code)) return { message };
  if (/^[A-Z][A-Za-z\d.]*$/.test(code) && /[a-z]/.test(code)) return { name: code, message };
  return { code, message: wordsOf({ name: code, message }) };
}

function inText(text: string, room: Room): Finding | undefined {
  if (text.trim() === "") return undefined;
  const { before = "", error } = embeddedIn(text, room) ?? {};
  if (!error) return { message: text.replace(/^\d+ errors? occurred:\s+\* /, "").trim() };
  const isWorthKeeping = before && before.length + error.message.length < ONE_SENTENCE;
  return isWorthKeeping ? { ...error, message: `${before}: ${error.message}` } : error;
}

/** Each level of quoting doubles the backslashes before a quote, and adds one. */
function unescaped(text: string, backslashes: number): string {
  let plain = text;
  for (let left = Math.min(backslashes, 15); left > 0; left >>= 1) plain = unescapeText(plain);
  return plain;
}

/** Without the label and the quote that led up to the JSON. */
function tidied(before: string): string {
  const tail = before.slice(-60).replace(/(?:\b(?:Details|[Bb]ody)=|\bb(?=['"]))?[\s:=,('"`-]*$/, "");
  return (before.slice(0, -60) + tail).trim();
}

function hasContent(value: unknown): boolean {
  if (typeof value === "string") return !/^(?:|null|none|ok|<nil>)$/i.test(value);
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}
