import { readFileSync } from "node:fs";
import { rootCause } from "@failform/error-envelope";
import { explain } from "../src/index.js";

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

export const why = (text, options) => rootCause(explain(text, options));

/** `Name: message` of each level, from the top to the root cause. */
export function levels(envelope) {
  const below = envelope.cause ?? envelope.errors?.[0];
  return [`${envelope.name}: ${envelope.message}`, ...(below ? levels(below) : [])];
}

export const filler = (count) =>
  Array.from({ length: count }, (_, n) => `copied part ${n} of the site\n`).join("");
