import { expect, test } from "vitest";
import { mapLevels, withoutLineNumber } from "../src/levels.js";

const level = (message, more) => ({ name: "Error", message, cause: null, phase: null, ...more });

test("line numbers go from every level, and other details stay", () => {
  const tree = (details) =>
    level("top", {
      cause: level("root", {
        details: { port: 80, ...details },
        possibleCause: level("next", details && { details }),
      }),
      errors: [level("member", details && { details })],
      suppressed: [level("cleanup", details && { details })],
    });
  expect(mapLevels(tree({ line: 3 }), withoutLineNumber)).toStrictEqual(tree());
});
