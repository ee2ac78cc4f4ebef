import { expect, test } from "vitest";
import { parseJson } from "../src/json.js";

test("text that is not JSON has no value, unlike null", () => {
  expect(['{"a":1}', "null", "{", ""].map(parseJson)).toEqual([{ a: 1 }, null, undefined, undefined]);
});
