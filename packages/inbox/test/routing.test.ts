import fc from "fast-check";
import { expect, test } from "vitest";
import { checkOptions } from "../src/options.js";
import { Routing, WEBHOOK_KEY } from "../src/routes/routing.js";

// Nothing here is called.
const URL = "http://127.0.0.1:1";
const route = (name, fields) => ({ name, webhook: { url: `${URL}/${name}` }, ...fields });
const traits = (fields) => ({
  environment: "production",
  source: "kube-watch",
  fault: "infrastructure",
  names: ["RolloutFailed", "DiskFull"],
  ...fields,
});
const isMatch = (match, fields) =>
  keysFor(new Routing({ routes: [route("a", { match })] }), traits(fields)).length > 0;

test.each([
  [{}, {}, true],
  [
    { environment: "production", source: "kube-*", fault: ["user", "infrastructure"], name: "DiskFull" },
    {},
    true,
  ],
  [{ environment: "production", source: "billing" }, {}, false],
  [{ environment: "prod" }, {}, false],
  [{ environment: "Production" }, {}, false],
  [{ fault: "user" }, {}, false],
  [{ name: "Rollout*" }, {}, true],
  [{ name: "Rollout*Full" }, {}, false],
  [{ source: "kube.watch" }, {}, false],
  [{ environment: "" }, {}, false],
  [{ environment: ["staging", ""] }, { environment: "" }, true],
  [{ environment: "*" }, { environment: "" }, true],
  [{ source: `${"*a".repeat(200)}*b` }, { source: "a".repeat(10_000) }, false],
])("case %#: a match takes all of its fields, and any value of each", (match, fields, expected) => {
  expect(isMatch(match, fields)).toBe(expected);
});

test("a wildcard matches what a regular expression's .* does", () => {
  const text = (...characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 6 });
  fc.assert(
    fc.property(text("a", "b", "*"), text("a", "b"), (pattern, source) => {
      expect(isMatch({ source: pattern }, { source })).toBe(
        new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(source),
      );
    }),
    { numRuns: 2000 },
  );
});

test("every matching route is called, and an `otherwise` only if none is, whatever --webhook hears", () => {
  const routing = new Routing({
    webhook: URL,
    routes: [
      route("rest", { otherwise: true }),
      route("rest of staging", { otherwise: true, match: { environment: "staging" } }),
      route("disks", { match: { name: "DiskFull" }, events: "opened" }),
      route("kube", { match: { source: "kube-*" } }),
    ],
  });
  const other = traits({ source: "billing", names: ["Error"] });
  expect(keysFor(routing, traits())).toEqual([WEBHOOK_KEY, "disks", "kube"]);
  expect(keysFor(routing, other)).toEqual([WEBHOOK_KEY, "rest"]);
  expect(keysFor(routing, { ...other, environment: "staging" })).toEqual([
    WEBHOOK_KEY,
    "rest",
    "rest of staging",
  ]);
  expect(keysFor(routing, traits({ source: "billing" }))).toEqual([WEBHOOK_KEY, "disks"]);
});

test("routes with the very same destination have one key, which takes the events of those that match", () => {
  const slack = { url: URL };
  const routing = new Routing({
    routes: [
      { name: "production", match: { environment: "production" }, events: "resolved", slack },
      { name: "kube", match: { source: "kube-*" }, events: ["opened"], slack: { ...slack } },
      { name: "teams", match: { source: "none" }, teams: slack },
    ],
  });
  expect([...routing.destinations.keys()]).toEqual(["production", "teams"]);
  expect(routing.takersOf(traits())).toEqual(new Map([["production", new Set(["resolved", "opened"])]]));
  expect(routing.takersOf(traits({ environment: "staging" }))).toEqual(
    new Map([["production", new Set(["opened"])]]),
  );
});

test("a route to the URL of --webhook is not a second call", () => {
  expect(keysFor(new Routing({ webhook: `${URL}/a`, routes: [route("a")] }), traits())).toEqual([
    WEBHOOK_KEY,
  ]);
});

test("a destination wants its routes' events, and one that keeps incidents always wants resolved", () => {
  const pager = { name: "pager", events: "opened", pagerduty: { key: "k".repeat(32), url: URL } };
  const routing = new Routing({ routes: [route("chat", { events: ["opened"] }), pager] });
  const wanted = (key) => [...(routing.takersOf(traits()).get(key) ?? [])];
  expect([...routing.destinations.keys()].map(wanted)).toEqual([["opened"], ["opened", "resolved"]]);
});

function keysFor(routing, failure) {
  return [...routing.takersOf(failure).keys()];
}

const reading = (...read) => ({ tokens: { send: ["the-sender"], read } });

test.each([
  [{ routes: {} }, "routes: "],
  [{ routes: [{ name: "a" }] }, "routes.0: needs a destination"],
  [{ routes: [route(WEBHOOK_KEY)] }, "routes.0.name: must not start with a dash"],
  [{ routes: [route("a", { match: { fault: "platform" } })] }, "routes.0.match.fault: must be user"],
  ...[
    "inbox.example.com",
    "ftp://a",
    "https://me:pw@a",
    "https://me@a",
    "https://a/?",
    "https://a/#/causes",
  ].map((publicUrl) => [{ publicUrl }, "the public URL must be"]),
  ...[0, Number.NaN, Infinity].map((quietMs) => [{ quietMs }, "the quiet time"]),
  [{ resolveAfterMs: -1 }, "resolves itself must be longer than 0"],
  ...["", " ", "a\nb", "a\u202eb", "x".repeat(101), undefined].map((name) => [
    reading({ name, token: "the-reader" }),
    "name must be 1 to 100 printable",
  ]),
  [reading({ name: "ops", token: "short" }), "a read token must be"],
  [reading(null), "a read token must be"],
  [reading({ name: "ops", token: "the-sender" }), "must differ"],
  [reading({ name: "ops", token: "the-reader" }, { name: "dev", token: "the-reader" }), "only one name"],
  [reading({ name: "ops", token: "the-reader" }, "the-reader"), "only one name"],
])("the options %j are refused", (options, problem) => {
  expect(() => checkOptions(options)).toThrow(problem);
});

test.each([
  {
    publicUrl: "https://example.com/failures/",
    quietMs: 1,
    resolveAfterMs: Infinity,
    routes: [route("👩‍🚒 on call")],
  },
  reading(
    { name: "運用 team", token: "old-reader" },
    { name: "運用 team", token: "new-reader" },
    "the-reader",
  ),
])("the options %j are taken", (options) => {
  expect(() => checkOptions(options)).not.toThrow();
});
