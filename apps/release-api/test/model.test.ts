import { sanitize } from "@failform/error-envelope/text";
import { expect, test } from "vitest";
import { secretsOf } from "../src/model/secrets.js";
import { configPatch, EMPTY_SECTIONS } from "../src/model/sections.js";
import { structureFor } from "../src/model/structure.js";
import { mergeConfig } from "../src/rollout/merge.js";

const after = (...patches) =>
  patches.reduce((config, patch) => mergeConfig(config, configPatch.parse(patch)), EMPTY_SECTIONS);
const KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQ";

test.each([
  [{ values: { PORT: 5000, HOST: "database.internal" } }, "database.internal:5000", "database.internal:5000"],
  [{ values: { DB_PASSWORD: "swordfish" } }, "tried swordfish", "tried ***"],
  [{ values: { STRIPE_KEY: "abcdef123" } }, "bad key abcdef123", "bad key ***"],
  [
    { values: { URL: "postgres://me:p%40ssw0rd@db:5432/x" } },
    "p@ssw0rd failed at db:5432",
    "*** failed at db:5432",
  ],
  [{ values: { STRIPE: `sk_test_${"a1".repeat(12)}` } }, `bad key sk_test_${"a1".repeat(12)}`, "bad key ***"],
  [
    { values: { ALERTS: `https://hooks.slack.com/services/T01/B02/${"x".repeat(24)}` } },
    `POST /services/T01/B02/${"x".repeat(24)} gave 404`,
    "POST /services/T01/B02/*** gave 404",
  ],
  [{ values: { OPTS: "host=db password=swordfish" } }, "db refused swordfish", "db refused ***"],
  [{ values: { OPTS: "token=alphabet password=swordfish" } }, "alphabet, swordfish", "***, ***"],
  [
    { values: { PEM: `-----BEGIN PRIVATE KEY-----\n${KEY_LINE}\nAAAA\n-----END PRIVATE KEY-----` } },
    `at ${KEY_LINE}`,
    "at ***",
  ],
  [
    { values: { PORT: 80 }, registry: { username: "deployer", password: "swordfish" } },
    `deployer ${btoa("deployer:swordfish")}`,
    "deployer ***",
  ],
])("masks the secrets of %j, and nothing else", (patch, printed, shown) => {
  expect(sanitize(printed, secretsOf(after(patch)))).toBe(shown);
});

test("HEALTHCHECK_URL stands for both probes, follows PORT, and takes them with it", () => {
  const set = { values: { HEALTHCHECK_URL: "/up", HEALTHCHECK_TIMEOUT: 3 } };
  const probe = { httpGet: { path: "/up", port: 81 }, timeoutSeconds: 3 };
  expect(after(set, { values: { PORT: 81 } }).healthcheck).toMatchObject({
    "web/cmd": { livenessProbe: probe, readinessProbe: probe },
  });
  expect(after(set, { values: { HEALTHCHECK_URL: null } }).healthcheck).toEqual({});
});

test("a probe's header may be named as either generation of clients does", () => {
  const httpHeaders = [
    { key: "A", value: "1" },
    { name: "B", value: "2" },
  ];
  const { healthcheck } = after({
    healthcheck: { web: { readinessProbe: { httpGet: { port: 80, httpHeaders } } } },
  });
  expect(healthcheck.web.readinessProbe.httpGet.httpHeaders.map(({ name }) => name)).toEqual(["A", "B"]);
});

test.each([
  [{}, undefined, { web: "a", worker: "b" }, { web: 1 }],
  [{}, undefined, { worker: "b" }, { cmd: 1 }],
  [{ web: 0, worker: 2 }, { web: "a", worker: "b" }, { web: "c" }, { web: 0, worker: 0 }],
  [{ cmd: 3 }, {}, { web: "a" }, { cmd: 0, web: 3 }],
  [{ cmd: 0, web: 3 }, { web: "a" }, {}, { cmd: 3, web: 0 }],
])("%j, going from the Procfile %j to %j, becomes %j", (current, previous, next, expected) => {
  expect(structureFor(current, previous, next)).toEqual(expected);
});
