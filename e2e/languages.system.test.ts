// One outage under services in three languages, each set up as the manual says.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { run, scratch, serve } from "@failform/test-support/executables";
import { freePort } from "@failform/test-support/free-port";
import { buildGo, GO_SERVICE, PYTHON } from "@failform/test-support/languages";
import { startPostgres } from "@failform/test-support/postgres";
import { eventually, startReceiver } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";

const [SEND, READ] = ["sending0123", "reading0123"];
const service = (name) => fileURLToPath(new URL(`services/${name}`, import.meta.url));

/** Returns a function that gives the service a line, and resolves to its answer. */
function start([program, ...args], env) {
  const child = execa(program, args, { env: { XDG_STATE_HOME: scratch(), ...env }, reject: false });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return async () => {
    child.stdin.write("\n");
    return String(await once(child.stdout, "data")).trim();
  };
}

it("makes one cause and one call of a PostgreSQL that stops under Python, Go, Node.js and psql", async () => {
  const [postgres, chat, goProgram] = await Promise.all([
    startPostgres(),
    startReceiver(),
    buildGo(GO_SERVICE),
  ]);
  onTestFinished(() => postgres.stop());
  const tokens = { FAILFORM_INBOX_SEND_TOKEN: SEND, FAILFORM_INBOX_READ_TOKEN: READ };
  const { url } = await serve("failform", ["inbox", "--port", "0", "--webhook", chat.url], { env: tokens });
  const list = async (what) =>
    (await (await fetch(`${url}/v1/${what}`, { headers: { authorization: `Bearer ${READ}` } })).json())
      .results;
  const DATABASE_URL = `${postgres.url}?sslmode=disable`;

  const PORT = String(await freePort());
  start([PYTHON, service("billing.py")], {
    DATABASE_URL,
    PORT,
    SENTRY_DSN: `${url.replace("//", `//${SEND}@`)}/billing/1`,
  });
  const python = async () =>
    (await eventually(() => fetch(`http://127.0.0.1:${PORT}/invoices`))).ok ? "ok" : "failed";
  const go = start([goProgram], {
    DATABASE_URL,
    OTEL_SERVICE_NAME: "orders",
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${SEND}`,
  });
  const node = start([process.execPath, service("cart.mjs")], {
    DATABASE_URL,
    REPORT_URL: `${url}/v1/reports`,
    REPORT_TOKEN: SEND,
  });
  async function psql() {
    const flags = ["--source", "backup", "--report", `${url}/v1/reports`, "--report-timeout", "60"];
    const command = ["psql", DATABASE_URL, "-c", "select 1"];
    const { failed } = await run("failform", ["run", ...flags, "--", ...command], {
      env: { FAILFORM_REPORT_TOKEN: SEND },
    });
    return failed ? "failed" : "ok";
  }
  const askAll = () => Promise.all([python, go, node, psql].map((ask) => ask()));

  expect(await askAll()).toEqual(Array(4).fill("ok"));
  expect(await list("causes")).toEqual([]);
  await postgres.halt();
  expect(await askAll()).toEqual(Array(4).fill("failed"));

  const causes = await eventually(async () => {
    const all = await list("causes");
    expect(new Set(all.flatMap(({ sources }) => sources.map(({ name }) => name))).size).toBe(4);
    expect(await (await fetch(`${url}/metrics`)).text()).toContain("pending_webhooks 0");
    return all;
  });
  const { port, password } = new URL(postgres.url);
  expect(causes).toMatchObject([{ grouping: { what: "server down", where: [`localhost:${port}`] } }]);
  // Go's one error is on two spans and in its log. Node.js also tells of the idle connection that was cut.
  expect(Object.fromEntries(causes[0].sources.map(({ name, count }) => [name, count]))).toEqual({
    billing: 1,
    orders: 1,
    cart: expect.any(Number),
    backup: 1,
  });
  expect(chat.taken()).toMatchObject([{ event: "cause.opened" }]);
  expect(JSON.stringify(await list("reports"))).not.toContain(password);
});
