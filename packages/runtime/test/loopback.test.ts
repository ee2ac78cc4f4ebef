import { expect, test } from "vitest";
import { isLoopback } from "../src/loopback.js";

test("knows loopback by address, not by a look-alike name", () => {
  expect(["127.0.0.1", "127.9.9.9", "[::1]", "::ffff:127.0.0.1", "localhost"].every(isLoopback)).toBe(true);
  expect(["0.0.0.0", "::", "127.0.0.1.site.test", "localhost.site.test", ""].some(isLoopback)).toBe(false);
});
