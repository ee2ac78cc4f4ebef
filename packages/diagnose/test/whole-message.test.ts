import { summarize } from "@failform/error-envelope";
import fc from "fast-check";
import { expect, test } from "vitest";
import { clip } from "../src/answer/clip.js";
import { explain } from "../src/index.js";
import { why } from "./support.js";

const names = (count) => Array.from({ length: count }, (_, n) => `shelf-${n}`).join(" ");

test.each([
  [
    "the field",
    'Error: failed to sync: cannot patch "loom": Loom.mill "loom" is invalid: spec.warp: Invalid value: "x": the warp is set once',
    'Loom.mill "loom" is invalid: spec.warp: Invalid value: "x": the warp is set once',
  ],
  [
    "the action",
    "error: failed to fire: potter is not cleared to perform: kiln:Light on resource: kilns/7 in this season",
    "potter is not cleared to perform: kiln:Light on resource: kilns/7 in this season",
  ],
  [
    "the complaint",
    "error: could not read the recipe: Expecting value: line 1 column 1 (char 0)",
    "Expecting value: line 1 column 1 (char 0)",
  ],
])("a split at colons keeps %s in the root", (_, line, root) => {
  expect(why(line).message).toContain(root);
});

test("a summary names the thing, and the root is the same however it is wrapped", () => {
  const words = "the store could not answer in any way";
  const line = `failed to start: failed to read shelf "glazes": ${words}`;
  expect(summarize(explain(line))).toBe(`failed to start: failed to read shelf "glazes" caused by ${words}`);
});

test("a summary has the tool's words beside ours", () => {
  expect(summarize(explain("failed to sync: failed to list pots: dial tcp 192.0.2.1:80: i/o timeout"))).toBe(
    "failed to sync: failed to list pots: dial tcp 192.0.2.1:80: i/o timeout caused by ConnectionTimeout: connection to 192.0.2.1:80 timed out",
  );
});

test.each([
  [
    `Error creating pool for [${names(40)}] because its name must be short (request ${names(20)})`,
    "its name must be short",
  ],
  [
    `fatal: could not render [${names(40)}] since no backend is called glaze among [${names(30)}]`,
    "no backend is called glaze",
  ],
  [
    `ERROR statement failed: INSERT INTO a (${names(40)}); column "fee" violates a rule; with: ${names(30)}`,
    'column "fee" violates',
  ],
])("a long line is cut around its cause, also in a summary: %#", (line, cause) => {
  const summary = summarize(explain(line));
  expect(summary).toContain(cause);
  expect(summary).toContain(line.slice(6, 22));
});

test("a cut text fits, and has nothing that the whole had not", () => {
  const piece = fc.constantFrom(
    "a",
    "word ",
    ": ",
    ". ",
    "(",
    ") ",
    "because ",
    "is not ",
    "x".repeat(200),
    "see ",
  );
  fc.assert(
    fc.property(
      fc.array(piece, { minLength: 20, maxLength: 300 }),
      fc.integer({ min: 150, max: 600 }),
      (pieces, max) => {
        const text = pieces.join("");
        const cut = clip(text, max);
        expect(cut.length).toBeLessThanOrEqual(max);
        for (const part of cut.split("…")) expect(text).toContain(part.trim());
      },
    ),
    { seed: 20, numRuns: 300 },
  );
});

test.each([
  [
    "a terminal",
    'Error: unable to continue with the firing of the second batch: the KilnRole\n"reader" in the workshop "north" exists and cannot be taken into the current\nfiring: its owner is another potter',
    /KilnRole "reader" .* current firing: its owner is another potter$/,
  ],
  [
    "an open bracket",
    'fatal: the key at "/etc/shop/tls/shop.key" was refused (library error:05800074\nkey routines::key values mismatch)',
    /key values mismatch\)$/,
  ],
  [
    "PostgreSQL's DETAIL",
    "FATAL:  the files do not fit\nDETAIL:  They are of version 15.",
    /do not fit DETAIL: They are of version 15/,
  ],
])("a sentence that %s broke is read whole", (_, text, whole) => {
  expect(summarize(explain(text))).toMatch(whole);
});
