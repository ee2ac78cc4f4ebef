import { join } from "node:path";
import { recognise } from "@failform/diagnose";
import { fingerprint } from "@failform/error-envelope";
import { freePort } from "@failform/test-support/free-port";
import { buildGo, GO_SERVICE, PYTHON } from "@failform/test-support/languages";
import { startPostgres } from "@failform/test-support/postgres";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { testCountingOnce } from "./otlp-once.js";
import { startInbox } from "./start.js";

const service = (name) => join(import.meta.dirname, "services", name);
const tokens = { send: ["send-0123456789abcdef"], read: ["read-0123456789abcdef"] };

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

testCountingOnce(() => postgres.createDatabase());

async function start() {
  const { url, call } = await startInbox({ tokens });
  const port = await freePort();
  const read = async (path) =>
    (await call(path, { headers: { authorization: `Bearer ${tokens.read[0]}` } })).results;
  return {
    read,
    outage: fingerprint(recognise(`connect ECONNREFUSED 127.0.0.1:${port}`)),
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${tokens.send[0]}`,
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
      OTEL_SERVICE_NAME: "orders",
      OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=prod,service.version=1.2",
      DATABASE_URL: `postgres://shop@127.0.0.1:${port}/shop?sslmode=disable`,
    },
  };
}

test("with Go's SDK, each request that meets a stopped database counts once, under the cause that Node.js gives", async () => {
  const { env, read, outage } = await start();
  const program = await buildGo(GO_SERVICE);
  const healthy = { ...env, DATABASE_URL: `${postgres.url}?sslmode=disable` };
  expect(await execa(program, { env: healthy, input: "\n" })).toMatchObject({ stdout: "ok", stderr: "" });
  expect(await execa(program, { env, input: "\n\n" })).toMatchObject({
    stdout: "failed\nfailed",
    stderr: "",
  });
  expect(await read("/v1/causes")).toMatchObject([{ fingerprint: outage, count: 2 }]);
  expect((await read("/v1/reports"))[0]).toMatchObject({
    source: "orders",
    environment: "prod",
    release: "1.2",
    subject: "select",
    data: {
      name: "*net.OpError",
      stack: expect.stringMatching(/^ +at main\.fail .*\n +at main\.service\.query /),
    },
  });
});

test("with Go's SDK, a log record that comes alone has the same cause", async () => {
  const { env, read, outage } = await start();
  await execa(await buildGo(GO_SERVICE), {
    env: { ...env, OTEL_TRACES_SAMPLER: "always_off" },
    input: "\n",
  });
  expect(await read("/v1/causes")).toMatchObject([{ fingerprint: outage, count: 1 }]);
});

test.each(["always_on", "always_off"])(
  "with Python's SDK and the sampler %s, each exception counts once",
  async (sampler) => {
    const { env, read, outage } = await start();
    await execa(PYTHON, [service("otel-orders.py")], { env: { ...env, OTEL_TRACES_SAMPLER: sampler } });
    const [group, mistake, refused, ...others] = (await read("/v1/reports")).map(({ data }) => data);
    expect(others).toEqual([]);
    expect(group).toMatchObject({
      name: "ExceptionGroup",
      errors: [{ name: "ValueError" }, { name: "OSError" }],
    });
    expect(mistake).toMatchObject({
      name: "KeyError",
      message: "'price'",
      stack: expect.stringMatching(/^.*in look_up/),
    });
    expect(fingerprint(refused)).toBe(outage);
  },
);
