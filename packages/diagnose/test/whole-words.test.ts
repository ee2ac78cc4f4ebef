import { describe, expect, test } from "vitest";
import { imagePulls } from "../src/catalogue/families/image-pulls.js";
import { GENERAL_RULES, lookUp } from "../src/catalogue/look-up.js";
import { readLine } from "../src/lines/line.js";
import { why, wordings } from "./support.js";

const lines = wordings.map(({ text }) => readLine(text).body);

describe("every rule", () => {
  test.each(lines)("needs whole words in: %s", (line) => {
    const { rule, match } = lookUp([line], []);
    const [words] = match;
    const [start, end] = [match.index, match.index + words.length];
    const insert = (at, text) => lookUp([line.slice(0, at) + text + line.slice(at)], []);
    for (const glue of ["q", "7", "_", "q-"]) {
      const found = /^\w/.test(words) && insert(start, glue);
      expect(found?.rule === rule && found.match.index === start + glue.length).toBe(false);
    }
    for (const glue of ["q", "7", "_", "-q"]) {
      const found = /\w$/.test(words) && insert(end, glue);
      expect(found?.rule === rule && found.match.index + found.match[0].length === end).toBe(false);
    }
  });

  // Each code or word that is a rule's match all by itself.
  const codes = [imagePulls, GENERAL_RULES].flatMap((rules) =>
    rules.flatMap(({ match }) =>
      (match.source.replaceAll("\\b", "").match(/[\w-]{3,}/g) ?? [])
        .filter((word) => match.test(word))
        .map((word) => [word, rules === imagePulls ? 'failed to pull image "web": ' : ""]),
    ),
  );

  test("is searched for its codes", () => {
    expect(codes.map(([code]) => code)).toEqual(
      expect.arrayContaining(["ENOTFOUND", "ENOSPC", "EIO", "toomanyrequests", "NO_PUBKEY"]),
    );
  });

  test.each(codes)("knows %s alone, and not in a name", (code, context) => {
    for (const form of [
      "got %",
      "(%)",
      "code: '%'",
      "errno=%,",
      "one\\n%",
      "\\u001b[31m%",
      "Errno::%",
      "%.",
    ]) {
      if (context && form.includes("::")) continue;
      expect(lookUp([context + form.replace("%", code)], []), form).toBeDefined();
    }
    const names = [
      "My%",
      "%s2",
      "test_%",
      "%_COUNT",
      "web-%",
      "%-7d9f",
      "--%-x",
      "%.log",
      "/srv/%",
      "%/a",
      "C:\\logs\\%",
    ];
    const places = [
      "https://a.example/?q=%",
      "r.example/web:%",
      'pod "%"',
      "KeyError: '%'",
      "open '/a b/c % d'",
    ];
    for (const form of [...names, ...places])
      expect(lookUp([`${context}bad ${form.replace("%", code)} here`], []), form).toBeUndefined();
  });
});

test.each([
  "FileNotFoundError: [Errno 2] No such file or directory: 'stock.csv'",
  "FileNotFoundError: [Errno 2] No such file or directory: 'out of memory.txt'",
  "jinja2.exceptions.TemplateNotFound: index.html",
  "java.io.FileNotFoundException: stock.csv (No such file or directory)",
  "com.shop.ResourceNotFoundException: order 7 is gone",
  "error: ServiceTimedOut",
  "error: the room killed the mood",
  "error: Unbound module Eio",
  "error: HTTP Error 4041",
  "error: upstream returned error: 4290",
  "error: job 1503 Service Unavailable",
  "error: 402 Insufficient funds",
  "error: Invalid consumer group",
  'error: E502: "notes" is a directory',
  "gzip: corrupt-rows.gz: No such file or directory",
  "gzip: /srv/corrupt: No such file or directory",
  "cat: /srv/connection refused/a: No such file or directory",
  'failed to pull image "r.example/toomanyrequests:9": odd',
  'failed to pull image "web": pinging container registry 503.example: odd',
  'failed to pull image "web:unknown": reading manifest unknown in r.example/web: odd',
])("gives no advice for: %s", (text) => {
  const root = why(text);
  expect(root.name).not.toBe("NoCauseFound");
  expect([root.code, root.fault, root.hint]).toEqual([undefined, undefined, undefined]);
});

test.each([
  ["ModuleNotFoundError: No module named 'shop'", "MODULE_NOT_FOUND"],
  ["cp: /srv/spring-boot/a.jar: No space left on device", "ENOSPC", /df -h/],
  ["cp: /srv/boot-images/a: No space left on device", "ENOSPC", /df -h/],
  ["cp: /app/boot/a: Read-only file system", "EROFS", /writable volume/],
  ["cp: /boot/vmlinuz: No space left on device", "ENOSPC", /Free \/boot/],
  ["Error: EACCES: permission denied, open '/logs/ECONNREFUSED.log'", "EACCES"],
  ["error: /logs/ENOSPC: write failed with ENOSPC", "ENOSPC"],
  ['error: cannot write file: "No space left on device"', "ENOSPC"],
  ['Error from server: err="/usr/bin/shop: connection refused"', "ECONNREFUSED"],
  ['error: got "/data is a read-only file system"', "EROFS"],
  ["Error from server (TooManyRequests): the server is busy", "RATE_LIMITED"],
])("finds the real cause in: %s", (text, code, hint = /./) => {
  expect(why(text)).toMatchObject({ code, hint: expect.stringMatching(hint) });
});

test("an address is not taken from after the end of another word", () => {
  expect(why("error: format main.go:12 executing db.go:40: connection refused by host db:5432").message).toBe(
    "connection to db:5432 was refused",
  );
});

test("a user's rule matches as it is written", () => {
  const rules = [{ name: "Missing", match: "notfound", code: "GONE" }];
  expect(why("TemplateNotFound: index.html", { rules }).code).toBe("GONE");
});
