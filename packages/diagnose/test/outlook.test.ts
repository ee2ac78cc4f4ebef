import { expect, test } from "vitest";
import { filler, why } from "./support.js";

test.each([
  ["error: unknown flag --glaze", false],
  ["error: the shelf's width must be less than its length", false],
  ["ImportError: cannot import name 'Kiln' from 'pottery'", false],
  ["error: the kiln is full, please try again later", true],
  ["error: the kiln is temporarily unavailable", true],
  // What may be a passing fault in other words.
  ["error: invalid character '<' in the kiln's answer", undefined],
  ["error: the token is not valid yet", undefined],
  ["error: invalid state after the connection was lost", undefined],
  ["error: cannot open /var/invalid/a", undefined],
  ["error: the moon is full", undefined],
])("the words of %s say that retryable is %s, and give no advice", (line, retryable) => {
  const root = why(line);
  expect([root.retryable, root.hint, root.fault, root.code]).toEqual([
    retryable,
    undefined,
    undefined,
    undefined,
  ]);
});

test("neither a guess nor a test's assertion says whether to retry", () => {
  expect(why(`${filler(5)}WARNING: the glaze is invalid\nexit status 1`)).toEqual(
    expect.not.objectContaining({ retryable: false }),
  );
  expect(
    why("--- FAIL: TestTotal (0.00s)\n    cart_test.go:9: the total must be 4\nFAIL").retryable,
  ).toBeUndefined();
});
