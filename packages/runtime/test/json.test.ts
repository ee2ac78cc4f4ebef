import { expect, test } from "vitest";
import { field, parseJson } from "../src/json.js";

test("text that is not JSON gives nothing, which JSON's own null does not", () => {
  expect(['{"a": 1}', "null", '{"a": ', ""].map(parseJson)).toEqual([{ a: 1 }, null, undefined, undefined]);
});

test("only an object has fields", () => {
  const values = [{ length: 1 }, [1, 2], "abc", null, undefined];
  expect(values.map((value) => field(value, "length"))).toEqual([1, 2, undefined, undefined, undefined]);
});
