import fc from "fast-check";
import { expect, test } from "vitest";
import { readStack } from "../page/frames.js";

const MARKS = [
  "    at ",
  "    via ",
  '  File "',
  '", line 3, in ',
  " (",
  ")",
  ":12",
  ":in `",
  "#0 ",
  "@",
  " in ",
  ":line 4",
  "node_modules/",
];

test("whatever a stack holds, the page keeps every line, and calls no `via` frame the app's own", () => {
  const part = fc.oneof(fc.constantFrom(...MARKS), fc.stringMatching(/^[\w./ é-]{0,8}$/));
  const line = fc.array(part).map((parts) => parts.join(""));
  const property = fc.property(fc.array(line), (sent) => {
    const stack = sent.join("\n");
    const { lines, frames } = readStack(stack);
    expect(lines.map(({ text }) => text).join("\n")).toBe(stack.trimEnd());
    expect(frames).toHaveLength(lines.filter(({ kind }) => kind !== "text").length);
    for (const { name, place } of frames) expect(name + place).not.toBe("");
    for (const { text, kind } of lines) if (text.startsWith("    via ")) expect(kind).toBe("foreign");
  });
  fc.assert(property, { seed: 18, numRuns: 2000 });
});
