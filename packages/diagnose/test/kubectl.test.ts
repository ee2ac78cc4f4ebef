import { readFileSync } from "node:fs";
import { rootCause, summarize } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";

const fixture = (name) => readFileSync(new URL(`fixtures/kubectl/${name}`, import.meta.url), "utf8");

/** Each starts with `=== what it is | the root's name | a pattern for the summary`. */
const written = fixture("written.txt")
  .split(/^=== /m)
  .slice(1)
  .map((sample) => {
    const [title, ...lines] = sample.split("\n");
    const [what, name, words] = title.split("|").map((part) => part.trim());
    return { what, name, words: new RegExp(words, "i"), text: lines.join("\n") };
  });

describe("a written paste", () => {
  test.for(written)("$what", ({ name, words, text }) => {
    const answer = explain(text);
    expect(`${rootCause(answer).name} | ${summarize(answer)}`).toMatch(new RegExp(`^${name} `));
    expect(summarize(answer)).toMatch(words);
    expect(summarize(explain(text.replaceAll("\n", "\r\n")))).toBe(summarize(answer));
  });
});
