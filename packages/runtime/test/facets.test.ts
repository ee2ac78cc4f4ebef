import { expect, test } from "vitest";
import { facetsOf } from "../src/facets.js";

const level = (fields) => ({ name: "Error", message: "failed", cause: null, phase: null, ...fields });

test("the phase is the outermost, and the fault and hint the innermost, through causes and first members", () => {
  const root = level({ phase: "connect", fault: "infrastructure" });
  const group = level({ phase: "pull", hint: "inner", errors: [root, level({ fault: "internal" })] });
  expect(facetsOf(level({ fault: "user", hint: "outer", cause: group }))).toEqual({
    phase: "pull",
    fault: "infrastructure",
    hint: "inner",
  });
});

test("a guess and a failed cleanup have no say", () => {
  const aside = level({ phase: "cleanup", fault: "user", hint: "elsewhere" });
  expect(facetsOf(level({ possibleCause: aside, suppressed: [aside] }))).toEqual({});
});
