import { fingerprint, summarize } from "@failform/error-envelope";
import { expect, test } from "vitest";
import { explain, knownCause, recognise } from "../src/index.js";
import { filler, why } from "./support.js";

const TWO_CAUSES = `write /data/a: no space left on device\n${filler(8)}x509: certificate signed by unknown authority`;

test("weak evidence gives a guess, with the next best line beside it", () => {
  const root = why(`${filler(3)}the glaze was too thin\nthe shelf cracked\nexit status 1`);
  expect(root).toMatchObject({ guessed: true, possibleCause: { details: { line: expect.any(Number) } } });
  expect([root.message, root.possibleCause.message]).toContain("the shelf cracked");
  expect(root.possibleCause.details.line).not.toBe(root.details.line);
});

test("of two known causes that are as likely, neither gets advice", () => {
  const root = why(TWO_CAUSES);
  expect(root).toMatchObject({
    guessed: true,
    details: { line: 10 },
    possibleCause: { details: { line: 1 } },
  });
  expect(JSON.stringify(explain(TWO_CAUSES))).not.toMatch(/"(?:hint|retryable|fault)"/);
  expect(summarize(explain(TWO_CAUSES))).toBe(
    "best guess: x509: certificate signed by unknown authority; next best: write /data/a: no space left on device",
  );
});

test.each([
  ["a warning with a reason before it", "WARN the peer list is missing\nstarting\nREFUSED"],
  ["an error with a reason after it", "REFUSED\nstarting\nfailed to load: the version is unsupported"],
])("a symptom is a guess beside %s, and still joins its outage", (_, text) => {
  const refused = "dial tcp 192.0.2.1:80: connect: connection refused";
  const answer = explain(text.replace("REFUSED", refused));
  expect(answer).toMatchObject({
    message: refused,
    guessed: true,
    possibleCause: { message: expect.stringMatching(/ is /) },
  });
  expect([answer.hint, answer.retryable]).toEqual([undefined, undefined]);
  expect(fingerprint(answer)).toBe(fingerprint(explain(refused)));
});

test("nothing gives a guess advice later", () => {
  expect(recognise(explain(TWO_CAUSES))).toEqual(explain(TWO_CAUSES));
  expect(knownCause(TWO_CAUSES)).toBeNull();
});

test("an error in a run that ended well is a guess", () => {
  expect(why(`write /tmp/a: no space left on device\n${filler(3)}BUILD SUCCESS`).guessed).toBe(true);
});

test("an exit status alone is a guess, unless it is all that was said", () => {
  expect(why(`${filler(5)}exit status 1`)).toMatchObject({ message: "exit status 1", guessed: true });
  expect(why("exit status 1").guessed).toBeUndefined();
});

test.each([
  ["a compiler's errors", "a.c:1:1: error: no member a\na.c:9:1: error: no member b"],
  ["a stated error", "error: the label is unknown\nexit status 1"],
  [
    "a known cause that is said twice",
    "connect ECONNREFUSED 192.0.2.1:80\nretried\nconnect ECONNREFUSED 192.0.2.1:80",
  ],
  ["a known cause in a warning", "WARN broker: connect ECONNREFUSED 192.0.2.1:80"],
  [
    "a chain",
    "a.TopException: top\n\tat a.B.c(B.java:1)\nCaused by: a.RootException: root\n\tat a.B.d(B.java:2)",
  ],
])("%s is no guess", (_, text) => {
  const root = why(filler(5) + text);
  expect(root.name).not.toBe("NoCauseFound");
  expect(root.guessed).toBeUndefined();
});

test("the answer says which line of its excerpt it is", () => {
  for (const before of ["", "\n\n", "a\n\n", filler(9)]) {
    const { excerpt, excerptLine } = why(`${before}error: the label is unknown\nstopping`);
    expect(excerpt.split("\n")[excerptLine - 1]).toBe("error: the label is unknown");
  }
});
