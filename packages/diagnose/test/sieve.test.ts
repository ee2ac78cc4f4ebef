import { expect, test } from "vitest";
import { GENERAL_RULES } from "../src/catalogue/look-up.js";
import { sieve } from "../src/catalogue/sieve.js";
import { wordings } from "./support.js";

test("gives only the rules whose words the text holds, in their order", () => {
  const rulesFor = sieve([
    { name: "Late", match: /too late|overdue/ },
    { name: "Short", match: /EIO|out of luck/ },
    { name: "Inside", match: /late fee/i },
    { name: "Absent", match: /too early/ },
  ]);
  const names = (text) => rulesFor(text).map(({ name }) => name);
  expect(names("TOO LATE FEE")).toEqual(["Late", "Short", "Inside"]);
  expect(names("é overdue")).toEqual(["Late", "Short"]);
  expect(names("")).toEqual(["Short"]);
});

test("keeps every rule of the catalogue that matches", () => {
  const rulesFor = sieve(GENERAL_RULES);
  for (const text of wordings.flatMap(({ text, nearMisses }) => [text, ...nearMisses])) {
    const matching = (rules) => rules.filter(({ match }) => match.test(text)).map(({ name }) => name);
    expect(matching(rulesFor(text)), text).toEqual(matching(GENERAL_RULES));
  }
});
