import { expect, test } from "vitest";
import { imagePulls } from "../src/catalogue/families/image-pulls.js";
import { GENERAL_RULES, lookUp } from "../src/catalogue/look-up.js";
import { filler, why, wordings } from "./support.js";

const ruleOf = (text) => lookUp([text], [])?.rule;
const rulesNotIn = (some) =>
  [...imagePulls, ...GENERAL_RULES]
    .filter((rule) => !some.some((wording) => ruleOf(wording.text) === rule))
    .map(({ name, match }) => `${name} ${match}`);

test.each(wordings.map(({ name, text }) => [name, text]))(
  "knows %s, however far from the end: %s",
  (name, text) => {
    const root = why(`${filler(3)}${text}\n${filler(100)}`);
    expect(root).toMatchObject({ name, code: expect.stringMatching(/^[A-Z_]+$/), details: { line: 4 } });
    expect(root.hint.length).toBeGreaterThan(15);
  },
);

test.each(
  wordings.flatMap(({ name, text, nearMisses }) => nearMisses.map((miss) => [name, miss, ruleOf(text)])),
)("does not give the advice of %s for: %s", (_, text, rule) => {
  expect(ruleOf(text)).not.toBe(rule);
  expect(why(`error: ${text}`).hint).not.toBe(rule.hint);
});

test("every rule has a wording", () => {
  expect(rulesNotIn(wordings)).toEqual([]);
});
