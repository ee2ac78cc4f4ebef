import { isSecretKey, namesSecret } from "../mask/names.js";
import { MASK } from "../mask/span.js";
import { attempt, type Bag, get, isList, isObject, isPlain, keysOf } from "./access.js";

interface Copier {
  text: (text: string) => string;
  /** How many more values may be read, so that a huge or endless one cannot hold up a report. */
  steps: number;
}

// Where clients keep credentials and whole payloads.
const TRANSPORT = /^(?:config|options|req|request|res|response|headers|env|socket|client)$/i;

export function isTransport(key: string, value: unknown): boolean {
  return isObject(value) && TRANSPORT.test(key);
}

/** A masked copy that JSON can hold, or undefined for what is not data: functions and class instances. */
export function copyData(value: unknown, copier: Copier, depth: number, skip?: typeof isTransport): unknown {
  // JSON has no negative zero.
  if (typeof value === "number" && Number.isFinite(value)) return value === 0 ? 0 : value;
  if (typeof value === "boolean" || value === null) return value;
  if (value === undefined || typeof value === "function") return undefined;
  if (!isObject(value)) return copier.text(String(value));
  if (depth < 1 || copier.steps < 1) return "…";
  const data = attempt(() => unwrap(value));
  if (typeof data === "string") return copier.text(data);
  if (isList(data)) {
    const items: unknown[] = [];
    const length = Number(get(data, "length"));
    while (items.length < length && copier.steps-- > 0) {
      items.push(copyData(get(data, items.length), copier, depth - 1, skip) ?? null);
    }
    return items;
  }
  return isPlain(data) ? copyFields(data, keysOf(data), copier, depth - 1, skip) : undefined;
}

export function copyFields(
  source: unknown,
  keys: string[],
  copier: Copier,
  depth: number,
  skip?: typeof isTransport,
): Bag {
  const fields: Bag = {};
  for (const key of keys) {
    if (copier.steps-- < 1) break;
    const value = get(source, key);
    const name = copier.text(key);
    if (name === "__proto__" || skip?.(key, value)) continue;
    const copy = copyData(value, copier, depth, skip);
    const isSecret = copy && copy !== true && isSecretKey(name) && !namesSecret(name, copy);
    if (copy !== undefined) fields[name] = isSecret ? MASK : copy;
  }
  return fields;
}

// By tag rather than `instanceof`, which fails across realms.
function unwrap(value: Bag): unknown {
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (tag === "Map") return Object.fromEntries(Map.prototype.entries.call(value));
  if (tag === "Set") return [...Set.prototype.values.call(value)];
  if (tag === "Date") return Date.prototype.toISOString.call(value);
  return tag === "Error" || tag === "URL" ? String(value) : value;
}
