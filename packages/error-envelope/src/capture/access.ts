// Reading values that may fight back: throwing getters, revoked proxies, other realms.

export type Bag = Record<PropertyKey, unknown>;

export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Bag {
  return typeof value === "object" && value !== null;
}

export function get(value: unknown, key: PropertyKey): unknown {
  try {
    return isObject(value) ? value[key] : undefined;
  } catch {
    return undefined;
  }
}

export function keysOf(value: unknown): string[] {
  return (isObject(value) && attempt(() => Object.keys(value))) || [];
}

export function isList(value: unknown): value is unknown[] {
  return isObject(value) && attempt(() => Array.isArray(value)) === true;
}

/** Made by a literal or by `JSON.parse`, in any realm. */
export function isPlain(value: unknown): value is Bag {
  if (!isObject(value)) return false;
  const grandparent = attempt(() => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value));
  return grandparent === null;
}
