import { expect, test } from "vitest";
import { anyOf, pattern } from "../src/patterns.js";

test("a part is one group, and gives the whole its flags", () => {
  const twice = pattern`^${{ pets: /cat|dog/i, birds: /hen/i }}{2}\.$`;
  expect(["CatHen.", "cat.", "dogdog!"].map((text) => twice.test(text))).toEqual([true, false, false]);
});

test("parts that differ in their flags are refused, as one of them would change its meaning", () => {
  expect(() => anyOf([/cat/i, /DOG/])).toThrow("differ in their flags: /cat/i /DOG/");
  expect(() => pattern`${/cat/i}${/DOG/}`).toThrow("differ in their flags");
});
