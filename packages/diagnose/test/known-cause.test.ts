import { Failure, fingerprint, rootCause, toEnvelope } from "@failform/error-envelope";
import { expect, test } from "vitest";
import { explain, knownCause } from "../src/index.js";

const REFUSED = "dial tcp 127.0.0.1:5432: connect: connection refused";

test("gives the root cause alone, without the words or their line", () => {
  expect(knownCause(`starting\n${REFUSED}\nexit status 1`)).toEqual({
    name: "ConnectionRefused",
    message: "connection to localhost:5432 was refused",
    cause: null,
    phase: null,
    code: "ECONNREFUSED",
    retryable: true,
    fault: "infrastructure",
    hint: expect.stringContaining("Nothing is listening"),
    culprit: "localhost:5432",
    details: { address: "localhost:5432" },
  });
});

test("has no details when the line was the only one", () => {
  const cause = knownCause("write: no space left on device");
  expect(cause.name).toBe("DiskFull");
  expect(cause).not.toHaveProperty("details");
});

test("gives a failure above it the fingerprint of the log", () => {
  const failure = toEnvelope(new Failure("SyncFailed", "cannot sync", { cause: knownCause(REFUSED) }));
  expect(rootCause(failure).name).toBe("ConnectionRefused");
  expect(fingerprint(failure)).toBe(fingerprint(explain(REFUSED)));
});

test.each([
  ["an unknown failure", "error: the moon is full"],
  ["no failure", "all is well"],
  ["nothing", ""],
  ["binary input", "\0\0\0"],
  ["a code of Node.js", "Error [ERR_MOON]: the moon is full\n    at rise (/app/a.js:1:1)"],
  ["a gRPC status", "rpc error: code = Unknown desc = failed to rise"],
])("is null for %s", (_, words) => {
  expect(knownCause(words)).toBeNull();
});
