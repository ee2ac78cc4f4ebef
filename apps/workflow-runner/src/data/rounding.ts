import { fieldName } from "@failform/cli-kit/field-name";
import type { Json } from "./json.js";

/** A warning for the first whole number with more digits than a double keeps, as a 64-bit id has. */
export function roundingIn(value: Json, what: string): string | undefined {
  const path = findRounded(value);
  return (
    path &&
    `${fieldName(["$", ...path])} in ${what} is beyond 2^53, so its last digits may be lost; write it as a string`
  );
}

function findRounded(value: Json): (string | number)[] | undefined {
  // From 1e21 on, it was hardly written digit by digit.
  if (typeof value === "number") return Math.abs(value) >= 2 ** 53 && Math.abs(value) < 1e21 ? [] : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const path = findRounded(inner);
    if (path) return [key, ...path];
  }
  return undefined;
}
