import { fingerprint, rootCause } from "@failform/error-envelope";
import { startReceiver, TAKES_BATCHES } from "@failform/test-support/receiver";
import Fastify from "fastify";
import { expect, test } from "vitest";
import { causeFromResponse, fastifyReporter } from "../src/index.js";
import { open, PATIENT } from "./open.js";

/** What arrives of the reports that `work` makes. */
async function sent(work, options) {
  const receiver = await startReceiver(() => TAKES_BATCHES);
  const { reporter } = open(receiver.url, options);
  await work(reporter);
  await reporter.close(PATIENT);
  return receiver.taken();
}

test("a known cause is named before it is sent, and so is one of your own", async () => {
  const rules = [{ name: "SeatsUsedUp", match: "seats are taken" }];
  const said = ["connect ECONNREFUSED 127.0.0.1:5432", "all 3 seats are taken"];
  const reports = await sent(
    (reporter) => Promise.all(said.map((words) => reporter.report(new Error(words)))),
    { rules },
  );
  expect(reports.map(({ data }) => [data.message, rootCause(data).name])).toEqual([
    [said[0], "ConnectionRefused"],
    [said[1], "SeatsUsedUp"],
  ]);
});

test("a call's `groupKey` and `details` go into the envelope, masked", async () => {
  const options = { groupKey: "payments", details: { tenant: "acme", password: "hunter2" } };
  const [{ data }] = await sent((reporter) => reporter.report(new Error("declined"), options));
  expect(data).toMatchObject({ groupKey: "payments", details: { tenant: "acme", password: "***" } });
});

test("a call's `details` may name the culprit", async () => {
  const options = { details: { host: "db2", port: 5432 } };
  const [{ data }] = await sent((reporter) =>
    reporter.report(new Error("Connection terminated unexpectedly"), options),
  );
  expect(rootCause(data).culprit).toBe("db2:5432");
});

test("problem details have the reporter's rules, and none of its secrets", async () => {
  const rules = [{ name: "SeatsUsedUp", match: "seats are taken" }];
  const { reporter } = open("file:/dev/null", { rules, secrets: ["Hunter2Secret"] });
  const app = Fastify();
  await app.register(fastifyReporter, { reporter, problemDetails: "envelope" });
  app.get("/", async () => Promise.reject(new Error("all seats are taken for Hunter2Secret")));
  const answer = await app.inject("/");
  expect(answer.json().error.cause.name).toBe("SeatsUsedUp");
  expect(answer.body).not.toContain("Hunter2Secret");
});

test("the same TypeError in two routes is two causes", async () => {
  const reports = await sent(async (reporter) => {
    const app = Fastify();
    await app.register(fastifyReporter, { reporter });
    app.get("/users/:id", async ({ body }) => body.id);
    app.get("/orders/:id", async ({ body }) => body.id);
    for (const url of ["/users/1", "/orders/1", "/users/2"]) await app.inject(url);
  });
  const [user, order, again] = reports.map(({ data }) => fingerprint(data));
  expect([again === user, order === user]).toEqual([true, false]);
});

test("a service's bug is the same cause in the service that called it", async () => {
  const reports = await sent(async (reporter) => {
    const app = Fastify();
    await app.register(fastifyReporter, { reporter, problemDetails: "envelope" });
    app.get("/users/:id", async ({ body }) => body.id);
    const response = await fetch(`${await app.listen({ host: "127.0.0.1", port: 0 })}/users/1`);
    await reporter.report(new Error("cannot check out", { cause: await causeFromResponse(response) }));
    await app.close();
  });
  const [own, callers] = reports.map(({ data }) => fingerprint(data));
  expect(callers).toBe(own);
});

test("a storm keeps apart servers and statuses that differ only in a number", async () => {
  const reports = await sent((reporter) => {
    for (let n = 0; n < 12_000; n++) {
      const [host, status] = n < 11_000 ? [5, 502 + (n % 2)] : n % 2 ? [6, 503] : [5, 429];
      void reporter.report(new Error(`order ${n} at 10.0.0.${host}:80 answered ${status}`), {
        details: { n },
      });
    }
  });
  const counts = {};
  for (const { data, count = 1 } of reports) {
    const { name, culprit } = rootCause(data);
    counts[`${name} ${culprit}`] = (counts[`${name} ${culprit}`] ?? 0) + count;
  }
  expect(counts).toEqual({
    "ServerUnavailable 10.0.0.5:80": 11_000,
    "ServerUnavailable 10.0.0.6:80": 500,
    "RateLimited 10.0.0.5:80": 500,
  });
  expect(reports.length).toBeLessThan(12_000);
});

test("a storm folds each of two bugs with the same words into its own count", async () => {
  const total = (cart) => cart.id;
  const tax = (cart) => cart.id;
  const reports = await sent((reporter) => {
    for (let call = 0; call < 15_000; call++) {
      try {
        (call % 3 === 0 ? total : tax)();
      } catch (error) {
        void reporter.report(error);
      }
    }
  });
  const counts = { total: 0, tax: 0 };
  for (const { data, count = 1 } of reports) counts[/at (\w+)/.exec(data.stack)[1]] += count;
  expect(counts).toEqual({ total: 5000, tax: 10_000 });
  expect(reports.length).toBeLessThan(15_000);
});
