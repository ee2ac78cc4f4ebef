import { describe, expect, test } from "vitest";
import { imagePulls } from "../src/catalogue/families/image-pulls.js";
import { unclear } from "../src/catalogue/families/unclear.js";
import { GENERAL_RULES, lookUp, lookUpNamed } from "../src/catalogue/look-up.js";
import { filler, why, wordings } from "./support.js";

const ruleOf = (text) => lookUp([text], [])?.rule;
const rulesNotIn = (some) =>
  [...imagePulls, ...GENERAL_RULES]
    .filter((rule) => !some.some((wording) => ruleOf(wording.text) === rule))
    .map(({ name, match }) => `${name} ${match}`);

test.each(wordings.map(({ name, text }) => [name, text]))(
  "knows %s, however far from the end: %s",
  (name, text) => {
    const root = why(`${filler(3)}${text}\n${filler(100)}`);
    expect(root).toMatchObject({ name, code: expect.stringMatching(/^[A-Z_]+$/), details: { line: 4 } });
    expect(root.hint.length).toBeGreaterThan(15);
  },
);

test.each(
  wordings.flatMap(({ name, text, nearMisses }) => nearMisses.map((miss) => [name, miss, ruleOf(text)])),
)("does not give the advice of %s for: %s", (_, text, rule) => {
  expect(ruleOf(text)).not.toBe(rule);
  expect(why(`error: ${text}`).hint).not.toBe(rule.hint);
});

test("every rule has a wording", () => {
  expect(rulesNotIn(wordings)).toEqual([]);
});

test("every rule has a near miss", () => {
  expect(rulesNotIn(wordings.filter(({ nearMisses }) => nearMisses.length > 0))).toEqual([]);
});

describe("words that count only beside a server", () => {
  const server = () => [{ text: "GET https://api.example/orders" }];
  const ruleBesideServer = (text) => lookUpNamed([text], server)?.rule;
  const cases = [
    ["ConnectionTimeout", "timeout of 5000ms exceeded", "the session of user bob timed out"],
    ["ConnectionTimeout", "Net::ReadTimeout", "invalid settings {ReadTimeout:30s}"],
    ["ConnectionTimeout", "timeout expired", "the timeout must be set before the token has expired"],
    ["ConnectionTimeout", "the server sent nothing within 30 s", "the user sent nothing within the form"],
    ["ConnectionReset", "write: broken pipe", "unexpected EOF while parsing the template"],
    ["ConnectionReset", "driver: bad connection", "invalid connection string"],
    ["ServerUnavailable", "unexpected status 503", "the import stopped at line: 503"],
    ["ServerUnavailable", "unexpected status code: 500", "sending failed: 550 Mailbox unavailable"],
    ["ServerReportedError", "status 500: the column name is too long", "line 500: the name is too long"],
    ["RateLimited", "answered 429", "too few results, count: 429"],
    [
      "RequestDenied",
      "Authentication failed for 'https://git.example/web.git/'",
      "Authentication failed for 'bob'",
    ],
    ["RequestDenied", "status code 403", "returned 403 rows"],
    [
      "ConnectionFailed",
      "Can't connect to server on 'db' (115)",
      "Can't connect to server on 'db' (13) as root",
    ],
    ["ConnectionFailed", "could not connect to db:5432", "could not connect to db:5432: no such user"],
  ];

  test.each(cases)("%s is in: %s, and not in: %s", (name, text, nearMiss) => {
    expect(ruleBesideServer(text).name).toBe(name);
    expect(ruleBesideServer(nearMiss)).toBeUndefined();
  });

  test("every rule has a case", () => {
    expect(cases.map(([, text]) => unclear.indexOf(ruleBesideServer(text)))).toEqual([...unclear.keys()]);
  });
});
