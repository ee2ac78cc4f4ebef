import { Failure, fingerprint, rootCause, toEnvelope } from "@failform/error-envelope";
import { afterEach, describe, expect, test } from "vitest";
import { requiredWords } from "../src/catalogue/required-words.js";
import { explain, hostsIn, recognise, useRules } from "../src/index.js";
import { levels, wordings } from "./support.js";

const error = (message, fields) => Object.assign(new Error(message), fields);
const culpritOf = (thrown) => rootCause(recognise(thrown)).culprit;
/** Each text counts twice: as a log, and as the message of an error object. */
const causes = (...failures) =>
  new Set(
    failures
      .flatMap((one) => (typeof one === "string" ? [explain(one), recognise(error(one))] : recognise(one)))
      .map(fingerprint),
  ).size;

describe("one fault is one cause, whoever tells it", () => {
  test.each([
    [
      "a server that restarts",
      'psql: error: connection to server at "localhost" (::1), port 5432 failed: FATAL:  the database system is shutting down',
      "dial tcp 127.0.0.1:5432: connect: connection refused",
      "read tcp 127.0.0.1:51234->127.0.0.1:5432: read: connection reset by peer",
      'connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed: FATAL:  the database system is starting up',
      error("terminating connection due to administrator command", { code: "57P01", host: "localhost" }),
      new AggregateError([
        error("connect ECONNREFUSED ::1:5432"),
        error("connect ECONNREFUSED 127.0.0.1:5432"),
      ]),
    ],
    [
      "a registry that is down",
      'failed to pull image "reg.example/web:9": dial tcp 192.0.2.1:443: connect: connection refused',
      "curl: (7) Failed to connect to reg.example port 443 after 3 ms: Couldn't connect to server",
    ],
    [
      "a name that does not resolve",
      "getaddrinfo ENOTFOUND db.example",
      "dial tcp: lookup db.example on 192.0.2.53:53: server misbehaving",
      "fatal: unable to access 'https://db.example/a.git/': Could not resolve host: db.example",
      'nc: getaddrinfo for host "db.example" port 22: Name or service not known',
      { name: "java.net.UnknownHostException", message: "db.example" },
    ],
    [
      "a bad certificate",
      'Get "https://shop.example:8443/a": tls: failed to verify certificate: x509: certificate has expired',
      "fatal: unable to access 'https://shop.example:8443/a.git/': server certificate verification failed",
      "ERROR: The certificate of ‘shop.example’ has expired.",
      error("certificate has expired", { code: "CERT_HAS_EXPIRED", host: "shop.example" }),
    ],
    [
      "a full disk",
      "ENOSPC: no space left on device, open '/srv/data/a/17.tmp'",
      "write /srv/data/b.log: no space left on device",
      "OSError: [Errno 28] No space left on device: '/srv/data/c'",
      "java.io.FileNotFoundException: /srv/data/d (No space left on device)",
    ],
    [
      "a rejected password",
      'pq: password authentication failed for user "shop"',
      'connection to server at "db" (10.0.0.5), port 5432 failed: FATAL:  password authentication failed for user "shop"',
    ],
    [
      "a service's 503s on different paths",
      "503 Server Error: Service Unavailable for url: http://pay.example/cards/7",
      "GET http://pay.example/refunds: unexpected status 503",
      error("Request failed with status code 503", { url: "http://pay.example/a?b=c" }),
    ],
  ])("%s", (_, ...failures) => {
    expect(causes(...failures)).toBe(1);
  });
});

describe("the same words about two servers are two causes", () => {
  const above = (message, words) => new Error(message, { cause: error(words) });
  const curl = (host) =>
    new Failure("CommandFailed", '"curl" exited with code 22', {
      cause: explain("curl: (22) The requested URL returned error: 500"),
      details: { command: `curl -f https://${host}/health`, exitCode: 22 },
    });

  test.each([
    ["one level up", (host) => above(`cannot connect to ${host}:5432`, "sorry, too many clients already")],
    ["in details", (host) => error("timeout of 5000ms exceeded", { baseURL: `http://${host}` })],
    ["in the command", curl],
    [
      "by a workflow's call",
      (host) => above(`GET http://${host}/a failed`, "the server sent nothing within 5 s"),
    ],
  ])("named %s", (_, from) => {
    expect(causes(from("a.example"), from("a.example"), from("b.example"))).toBe(2);
    expect(culpritOf(from("a.example"))).toContain("a.example");
  });
});

test.each([
  [
    "a Python chain whose first message ends in a line break",
    `Traceback (most recent call last):
  File "a.py", line 1, in connect
psycopg2.OperationalError: connection to server at "db", port 5432 failed: Connection refused


The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "a.py", line 9, in step
StepFailed: cannot load the roster`,
  ],
  [
    "Go's log, with the place of each call",
    "2026/01/02 03:04:05 main.go:23: loaded 3 routes\n2026/01/02 03:04:06 main.go:40: fatal: query to db:5432: EOF",
  ],
  [
    "a logged Node.js error, in its cause's properties",
    `2026-01-02T03:04:05Z error: RepositoryError: cannot load the roster
    at load (/srv/a.js:16:28) {
  [cause]: error: the database system is starting up
      at parse (/srv/node_modules/pg/parser.js:1:1) {
    host: 'db',
    port: 5432
  }
}`,
  ],
])("the culprit is found in %s", (_, log) => {
  expect(rootCause(explain(log)).culprit).toBe("db:5432");
});

test.each([
  ["dial tcp 10.0.0.5:5432: connect: connection refused", { host: "worker-3" }, "10.0.0.5:5432"],
  ["connect ECONNREFUSED 10.0.0.6:6379", { url: "https://shop.example/checkout" }, "10.0.0.6:6379"],
  ["connect ECONNREFUSED 10.0.0.6:6379", { host: "cache", port: 6379 }, "cache:6379"],
  ["ENOSPC: no space left on device, write", { path: "/api/v1/upload" }, undefined],
  ["curl: (6) Could not resolve host: $API_HOST", {}, "$api_host"],
  ["curl: (6) Could not resolve host: bücher.example", {}, "bücher.example"],
  ["Can't reach database server at `db1:5432`", {}, "db1:5432"],
  ["Can't reach database server at `db1`:`5432`", {}, "db1:5432"],
  ["orders:8080 answered 503 Service Unavailable", {}, "orders:8080"],
  [
    "Pool(host='pay.example', port=443): ProxyError('Cannot connect to proxy.', Connection refused)",
    {},
    "the proxy",
  ],
])("the culprit of %j with %j is %s", (message, details, culprit) => {
  expect(culpritOf(error(message, details))).toBe(culprit);
});

test("a name is the culprit rather than its address, which is kept beside it", () => {
  const said = 'connection to server at "db" (10.0.0.5), port 5432 failed: Connection refused';
  expect(rootCause(recognise(said))).toMatchObject({
    culprit: "db:5432",
    details: { dialled: "10.0.0.5:5432" },
  });
  expect(hostsIn(recognise(said))).toEqual(["db", "10.0.0.5"]);
});

test.each([
  [
    "a client's port in a server's log",
    "read tcp 10.0.0.1:8080->10.0.0.9:51234: connection reset by peer",
    "10.0.0.9",
  ],
  ["a line of source", "timed out at client.js:443", "client.js"],
  ["the script that speaks", "Permission denied in /srv/cron.php on line 8", "cron.php"],
])("%s is no culprit", (_, said, innocent) => {
  expect(culpritOf(said) ?? "").not.toContain(innocent);
});

test.each([
  "the user timed out their own session",
  "found 503 orders on shop.example",
  "user 31 has no plan",
  "Gift certificate has expired",
  "Permission denied: you must be an admin",
  "code = PermissionDenied desc = permission denied",
  "Too many connections: a profile may have at most 500",
])("%j is left as it is", (said) => {
  const thrown = error(said);
  expect(recognise(thrown)).toEqual(toEnvelope(thrown));
});

test("what the sender said stays in the chain, and is not changed in place", () => {
  const sent = toEnvelope(
    new Failure("SyncFailed", "cannot sync", { cause: error("connect ECONNREFUSED 127.0.0.1:5432") }),
  );
  const before = structuredClone(sent);
  expect(levels(recognise(sent))).toEqual([
    ...levels(before),
    "ConnectionRefused: connection to localhost:5432 was refused",
  ]);
  expect(sent).toEqual(before);
});

test("a second pass changes nothing, and neither does one after `explain`", () => {
  for (const { text: line } of wordings) {
    const once = recognise(error(line));
    expect(recognise(once), line).toEqual(once);
    expect(fingerprint(recognise(explain(line))), line).toBe(fingerprint(explain(line)));
  }
});

test("a failure with its own fault and advice stays the root, and joins the outage", () => {
  const facts = { fault: "user", hint: "start the emulator" };
  const own = recognise(new Failure("NoEmulator", "connect ECONNREFUSED 127.0.0.1:8085", facts));
  expect(own).toMatchObject({ name: "NoEmulator", cause: null, ...facts });
  expect(causes(own, "dial tcp [::1]:8085: connect: connection refused")).toBe(1);
});

test("a root that an earlier release worded gets its culprit", () => {
  const old = { name: "RegistryUnreachable", message: "registry localhost:5000 refused the connection" };
  expect(recognise(old)).toMatchObject({ ...old, cause: null, culprit: "localhost:5000" });
});

test("what is added is masked, and fits", () => {
  const thrown = error(`${"long ".repeat(500)}connect ECONNREFUSED hunter2db:5432`);
  const json = JSON.stringify(recognise(thrown, { secrets: ["hunter2db"], maxBytes: 1024 }));
  expect(json).not.toContain("hunter2db");
  expect(json.length).toBeLessThanOrEqual(1024);
});

describe("users' rules", () => {
  const rules = [{ name: "SeatsUsedUp", match: /all (?<seats>\d+) seats of (?<product>\w+) are taken/ }];
  const taken = (seats, product) => error(`job ${seats}: all ${seats} seats of ${product} are taken`);
  afterEach(() => useRules([]));

  test("group by their named groups, other than numbers", () => {
    useRules(rules);
    expect(causes(taken(3, "maya"), "all 9 seats of maya are taken", taken(3, "nuke"))).toBe(2);
    const once = recognise(taken(3, "maya"));
    expect(once).toMatchObject({ name: "Error", cause: { name: "SeatsUsedUp", culprit: "maya" } });
    expect(recognise(once)).toEqual(once);
  });

  test("are tried on the levels above a known cause too", () => {
    const known = explain("vault: dial tcp 192.0.2.1:8200: connect: connection refused");
    const vault = [{ name: "VaultDown", match: "^vault: " }];
    expect(rootCause(recognise(known, { rules: vault })).name).toBe("VaultDown");
  });

  test("cannot hang a report", () => {
    const slow = [{ name: "Slow", match: /^(?:a|a)+$/ }];
    const thrown = error(`${"a".repeat(80)}!`);
    expect(recognise(thrown, { rules: slow })).toEqual(toEnvelope(thrown));
  });

  test("are never skipped for a text that they match", () => {
    const parts = [
      "a",
      "B",
      "ab",
      " ",
      "\\d",
      "\\.",
      "[a|)]",
      "(a|b)",
      "(?!b)",
      "|",
      "a?",
      "b*",
      "a{0,2}",
      "\\x61",
      "(?:ab)?",
      "b+?",
    ];
    let seed = 7;
    const pick = (list) => {
      seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
      return list[(seed >>> 8) % list.length];
    };
    const some = (count, list) => Array.from({ length: count }, () => pick(list)).join("");
    let matches = 0;
    for (let round = 0; round < 20_000; round++) {
      const [pattern, text] = [new RegExp(some(4, parts), "i"), some(8, [..."aAb 1.|"])];
      if (!pattern.test(text)) continue;
      matches++;
      const words = requiredWords(pattern);
      if (!words.some((word) => text.toLowerCase().includes(word))) expect.fail(`${pattern} ${text}`);
    }
    expect(matches).toBeGreaterThan(2000);
  });
});

test("a lookup that Python was handling is set aside only if a known cause struck meanwhile", () => {
  const handling = (message) => ({
    name: "OperationalError",
    message,
    cause: { name: "KeyError", message: "'main'" },
  });
  const refused = recognise(handling('connection to server at "db", port 5432 failed: Connection refused'));
  expect(rootCause(refused).culprit).toBe("db:5432");
  expect(refused.suppressed).toMatchObject([{ name: "KeyError" }]);
  expect(recognise(refused)).toEqual(refused);
  expect(rootCause(recognise(handling("cannot choose a pool"))).name).toBe("KeyError");
});
