import { readdirSync, readFileSync } from "node:fs";
import { rootCause } from "@failform/error-envelope";
import { explain } from "../src/index.js";

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

/** A line is a cause's name, a tab and a wording of it. One that starts with "-" is a near miss of the wording above. */
export const wordings = [];
for (const file of readdirSync(new URL("fixtures/wordings", import.meta.url))) {
  for (const line of fixture(`wordings/${file}`).trimEnd().split("\n")) {
    const [name, text] = line.split("\t");
    if (name === "-") wordings.at(-1).nearMisses.push(text);
    else wordings.push({ name, text, nearMisses: [] });
  }
}

export const why = (text, options) => rootCause(explain(text, options));

/** `Name: message` of each level, from the top to the root cause. */
export function levels(envelope) {
  const below = envelope.cause ?? envelope.errors?.[0];
  return [`${envelope.name}: ${envelope.message}`, ...(below ? levels(below) : [])];
}

export const filler = (count) =>
  Array.from({ length: count }, (_, n) => `copied part ${n} of the site\n`).join("");
