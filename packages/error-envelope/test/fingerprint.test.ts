import { describe, expect, it } from "vitest";
import { Failure, fingerprint, fit, groupingOf, toEnvelope } from "../src/index.js";

const level = (name, message, more) => ({ name, message, cause: null, phase: null, ...more });
const of = (message) => fingerprint(level("E", message));
const causes = (...failures) => new Set(failures.map(fingerprint)).size;

it("depends on the root, and not on what wraps it or stands beside it", () => {
  const root = level("E", "the cart is empty");
  const beside = { ...root, phase: "a", possibleCause: level("G", "a guess") };
  expect(causes(root, beside, new Error("top", { cause: root }), groupingOf(root))).toBe(1);
  expect(causes(root, { ...root, name: "Other" })).toBe(2);
});

it("is the same in every release of this version", () => {
  const stack = "    at total (/app/src/cart.js:7:3)";
  const failures = [
    level("E", "user 31 has no billing profile"),
    level("ConnectionRefused", "refused", { code: "ECONNREFUSED", culprit: "db:5432" }),
    level("TypeError", "x is not a function", { stack }),
    level("E", "anything", { groupKey: "payments" }),
  ];
  expect(failures.map((failure) => [fingerprint(failure), groupingOf(failure)])).toMatchInlineSnapshot(`
    [
      [
        "2:9d30b39e9c1fccb8",
        {
          "by": "message",
          "what": "E: user # has no billing profile",
          "where": [],
        },
      ],
      [
        "2:cff06014ca49ef65",
        {
          "by": "culprit",
          "what": "server down",
          "where": [
            "db:5432",
          ],
        },
      ],
      [
        "2:078b277229bcb529",
        {
          "by": "place",
          "what": "TypeError: x is not a function",
          "where": [
            "total (cart.js)",
          ],
        },
      ],
      [
        "2:9f6409fbcefa4bf7",
        {
          "by": "groupKey",
          "what": "payments",
          "where": [],
        },
      ],
    ]
  `);
});

it("takes an empty object for no cause", () => {
  expect(toEnvelope(new Error("Response code 503", { cause: {} })).cause).toBeNull();
});

it("survives being cut to fit", () => {
  const failure = new Failure("Top", "long ".repeat(2000), {
    cause: new Error(`order 7 ${"was refused ".repeat(900)}`),
  });
  expect(causes(failure, fit(failure, 4096))).toBe(1);
});

describe("a message's shape", () => {
  it.each([
    ["failed at 2026-01-02T03:04:05.678Z", "failed at 2027-11-12T13:14:15+01:00"],
    ["Jan  2 03:04:05 failed", "Feb 12 13:14:15 failed"],
    ["job 0b9c1f3e-1111-4222-8333-444455556666 failed", "job 7a7a7a7a-aaaa-4bbb-8ccc-ddddeeeeffff failed"],
    ['pod "web-7d9f8b6c5-x2k4p" crashed', 'pod "web-5c6b7d8f9d-qqz7w" crashed'],
    ['pod "web-6849756784-x2k4p" crashed', 'pod "web-5c6b7d8f9d-qqz7w" crashed'],
    ["pod agent-x2k4p: evicted", "pod agent-b7wzn: evicted"],
    ["pod floe-web-0a1b2c3d crashed", "pod floe-web-99ffee11 crashed"],
    ["read tcp 10.0.0.5:43210->10.0.0.1:5432: reset", "read tcp 10.0.0.6:51234->10.0.0.1:5432: reset"],
    ["E0102 03:04:05.678 sync failed", "E1130 13:14:15.000 sync failed"],
    ["failed time:2026-01-02T03:04:05Z", "failed time:2026-02-03T04:05:06Z"],
    ["Killed process 77 (web) anon-rss:1024kB", "Killed process 912 (web) anon-rss:20480kB"],
    ["cannot open /tmp/tmpabcdefgh/out", "cannot open /tmp/tmpzyxwvuts/out"],
    ["0/3 nodes are available: 3 Insufficient cpu.", "0/12 nodes are available: 12 Insufficient cpu."],
    ["mkdir(boot/loader.0): denied", "mkdir(boot/loader.1): denied"],
    ["low on memory, available: 91234Ki.", "low on memory, available: 512Ki."],
    ["call req_01HZX3K9V8T7Q2 failed", "call req_9aB3cD4eF5gH6iJ7 failed"],
    ["timed out after 30.2s", "timed out after 1m2s"],
    ["sshd[812]: pid 77 died at 0x7ffe12", "sshd[90211]: pid 4021 died at 0x10"],
    ["request id=a81 for order 123456 failed", "request id=zz9 for order 99887 failed"],
    ["cannot open /tmp/build-Ab3xQ/out", "cannot open /tmp/build-zzYt1/out"],
    ["user 31 has no billing profile", "user 5002 has no billing profile"],
    ["no invoice for 'Ann Lee' exists", "no invoice for 'bo' exists"],
    ["mail to ann@a.example bounced", "mail to bo.lee@b.example bounced"],
    ["lost executor on worker12.example.net", "lost executor on ip-10-0-3-7.ec2.internal"],
    ["cannot resize /data/up/ann.png today", "cannot resize /data/up/7/bo.jpg today"],
    ["entry 556: not enough bookies", "entry 74: not enough bookies"],
    ["dropped host '10.0.0.1' from the ring", "dropped host '10.0.0.2' from the ring"],
    ["invalid zip code 90210 given", "invalid zip code 10001 given"],
    ["skipped 1 row after 900 ms", "skipped 12 rows after 1.5 s"],
    ["card R02-M1-NE is faulty", "card R11-M0-N4 is faulty"],
    ["the token for user ann expired", "the token for user li.wei expired"],
    ["the query returned 5 rows instead", "the query returned 120 rows instead"],
  ])("takes %j and %j for one fault", (a, b) => {
    expect(of(a)).toBe(of(b));
  });

  it.each([
    ['image "web:9" was not found', 'image "web:10" was not found'],
    ['image "web:3f2a9c1d" was not found', 'image "web:77aa00bb" was not found'],
    ['image "web:2026-01-02" was not found', 'image "web:2026-01-03" was not found'],
    [
      'image "web@sha256:0123456789abcdef" was not found',
      'image "web@sha256:fedcba9876543210" was not found',
    ],
    ["connect ECONNREFUSED 10.0.0.1:5432", "connect ECONNREFUSED 10.0.0.2:5432"],
    ["connect ECONNREFUSED 127.0.0.1:45432", "connect ECONNREFUSED 127.0.0.1:45000"],
    ["connect to host db port 5432: refused", "connect to host db port 6379: refused"],
    ['image "web:sha-3f2a9c1d" was not found', 'image "web:sha-77aa00bb" was not found'],
    ['image "web:v1.2-20260102" was not found', 'image "web:v1.2-20260103" was not found'],
    ['image "web:main-2026-01-02" was not found', 'image "web:main-2026-01-03" was not found'],
    ["Connect call failed ('10.0.0.1', 5432)", "Connect call failed ('10.0.0.1', 6379)"],
    ['service "db-pgsql" not found', 'service "db-mssql" not found'],
    ["exited with code 1", "exited with code 137"],
    ["job backup1 failed", "job restore2 failed"],
    ["cannot open /tmp/config.yaml", "cannot open /tmp/data.csv"],
    ["status 502", "status 404"],
    ["user 31 has no billing profile", "user 31 has no shipping profile"],
    ["the upload ended with errno 28", "the upload ended with errno 13"],
    ["ORA-00942 in the nightly load", "ORA-01017 in the nightly load"],
    ["Duplicate entry 'a' for key 'uq_slug'", "Duplicate entry 'a' for key 'uq_label'"],
    ["Cannot find module 'pg'", "Cannot find module 'zod'"],
    ["request to api.stripe.com failed", "request to api.github.com failed"],
    ["payments.internal sent no receipt", "search.internal sent no receipt"],
    ["AADSTS700082: the grant has lapsed", "AADSTS50173: the grant has lapsed"],
    ["sent GOAWAY; ErrCode=NO_ERROR", "sent GOAWAY; ErrCode=PROTOCOL_ERROR"],
    ['missing env "DATABASE_URL"', 'missing env "STRIPE_KEY"'],
    ["cannot sync with api.github.com today", "cannot sync with api.gitlab.com today"],
    ["用户不存在", "订单已过期"],
  ])("tells %j from %j", (a, b) => {
    expect(of(a)).not.toBe(of(b));
  });

  it("keeps a path that the details say is the subject", () => {
    const drift = (path) =>
      level("FileContentMismatch", `content mismatch for file "${path}"`, { details: { path } });
    expect(causes(drift("/opt/a/run"), drift("/opt/b/run"))).toBe(2);
  });
});

describe("a known cause", () => {
  const known = (code, culprit) => level("Known", `anything about ${code}`, { code, culprit });

  it("is one outage through its stages, and one for each culprit", () => {
    const stages = ["SERVER_CONNECTION_LOST", "SERVER_SHUTTING_DOWN", "ECONNREFUSED", "SERVER_STARTING"];
    expect(causes(...stages.map((code) => known(code, "db:5432")))).toBe(1);
    expect(causes(known("ECONNREFUSED", "db:5432"), known("ECONNREFUSED", "db:5433"))).toBe(2);
    expect(causes(known("ECONNREFUSED", "db:5432"), known("TOO_MANY_CONNECTIONS", "db:5432"))).toBe(2);
  });

  it("is not made by another tracker's `culprit`", () => {
    const at = (message) => level("Error", message, { culprit: "checkout" });
    expect(causes(at("the ledger is inconsistent"), at("the coupon has lapsed"))).toBe(2);
  });

  it("needs no catalogue for Node.js's own network errors, however loopback is spelled", () => {
    const errors = ["127.0.0.1", "::1", "localhost"].map(
      (host) => new Error(`connect ECONNREFUSED ${host}:5432`),
    );
    expect(causes(...errors, known("ECONNREFUSED", "localhost:5432"))).toBe(1);
  });

  it("takes a certificate for its name's, at whichever port", () => {
    const refused = (culprit) => known("CERTIFICATE_EXPIRED", culprit);
    expect(causes(refused("shop.example:8443"), refused("shop.example:443"))).toBe(1);
    expect(causes(refused("localhost:8443"), refused("localhost:443"))).toBe(2);
  });
});

describe("a message that says too little", () => {
  const bug = (...frames) =>
    level("TypeError", "Cannot read properties of undefined (reading 'id')", {
      stack: frames.map((frame) => `    at ${frame}`).join("\n"),
    });

  it("is told by the app's own top frame, whatever its line, release folder or caller", () => {
    const user = bug("getUser (/app/v1/users.js:10:5)", "a (/app/v1/main.js:1:1)");
    const moved = bug("pick (/app/v2/node_modules/x/pick.js:1:1)", "getUser (/app/v2/users.js:44:9)");
    expect(causes(user, moved)).toBe(1);
    expect(causes(user, bug("getOrder (/app/v1/users.js:10:5)"))).toBe(2);
  });

  it.each(["    at %(/app/a.js:1:1)", '  File "a.py", line 1, in %'])(
    "is told by a plain object's %j",
    (frame) => {
      const sent = (name) =>
        toEnvelope({ name: "TypeError", message: "x", stack: frame.replace("%", `${name} `) });
      expect(causes(sent("getUser"), sent("getOrder"))).toBe(2);
    },
  );

  it("is told by its route where its function has no name", () => {
    const at = (route) => ({ ...bug("/app/server.js:10:5"), details: { route } });
    expect(causes(at("GET /users/:id"), at("GET /users/:id"), at("GET /orders/:id"))).toBe(2);
  });

  it("is told by its command, whatever ids that was given", () => {
    const exit = (command, exitCode = 1) =>
      level("CommandFailed", `"sh" exited with code ${exitCode}`, { details: { command, exitCode } });
    expect(causes(exit("sh backup.sh 2026-01-02"), exit("sh backup.sh 2026-01-03"))).toBe(1);
    expect(causes(exit("sh backup.sh"), exit("sh restore.sh"), exit("sh backup.sh", 2))).toBe(3);
  });

  it("is told by its workload, whichever pod or release", () => {
    const probe = (workload, pod, image) =>
      level("ProbeFailed", "HTTP probe failed with statuscode: 404", { details: { workload, pod, image } });
    expect(causes(probe("Deployment/web", "web-a", "web:1"), probe("Deployment/web", "web-b", "web:2"))).toBe(
      1,
    );
    expect(causes(probe("Deployment/web", "a", "web:1"), probe("Deployment/api", "a", "web:1"))).toBe(2);
  });

  it("is told by what the level above was doing", () => {
    const under = (message) => level("Error", message, { cause: level("Error", "exit status 1") });
    expect(
      causes(
        under("cannot render invoice 7"),
        under("cannot render invoice 8"),
        under("cannot sync the mirror"),
      ),
    ).toBe(2);
  });
});

it("goes by the outermost `groupKey`, whatever is said", () => {
  const inner = new Failure("A", "one thing", { groupKey: "inner" });
  const outer = toEnvelope(new Failure("B", "another", { groupKey: "payments", cause: inner }));
  expect(causes(outer, level("C", "a third", { groupKey: "payments" }))).toBe(1);
  expect(causes(outer, inner)).toBe(2);
});
