// What the inbox's benchmarks share: an inbox in this process, and reports to fill it with.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inbox } from "@failform/inbox";
import Fastify from "fastify";

export const SOURCES = ["workflow-runner", "release-api", "device-agent", "node-daemon"];

const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const pathOf = (name) => join(folder, `${name}.db`);

export async function startInbox(name, options) {
  const path = pathOf(name);
  const app = Fastify({ pluginTimeout: 0 });
  await app.register(inbox, { database: `sqlite:${path}`, onWarning: console.error, ...options });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  async function call(route, options) {
    // Filling a database holds up this process for longer than a connection is kept alive.
    const response = await fetch(url + route, { ...options, headers: { connection: "close" } });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  return {
    path,
    get: call,
    post: (body) => call("/v1/reports", { method: "POST", body }),
    close: () => app.close(),
  };
}

export function report(data, n, time = Date.now()) {
  return {
    specversion: "1.0",
    type: "failform.failure.v1",
    id: randomUUID(),
    source: SOURCES[(n + Math.floor(n / 20)) % SOURCES.length],
    time: new Date(time).toISOString(),
    subject: `web/v${n}`,
    environment: "production",
    data,
  };
}

// Each of these is the `n`th failure of one cause. No two are alike.

/** A known cause, whose root is worded the same each time. */
export function failedPull(cause, n) {
  const registry = `registry-${cause}.example.com:5000`;
  return {
    name: "ErrImagePull",
    message: `failed to pull image "${registry}/web:${n}": connect: connection refused`,
    phase: "deploy",
    details: { pod: `web-${n}` },
    cause: {
      name: "RegistryUnreachable",
      message: `registry ${registry} refused the connection`,
      cause: null,
      phase: null,
      fault: "infrastructure",
      retryable: true,
    },
  };
}

/** A known cause in another program's words, which differ each time. */
export function refusedCall(cause, n) {
  const reason = `Get "http://api-${cause}:8080/orders/${n}": dial tcp 192.0.2.${cause}:8080: connect: connection refused`;
  return jobFailed(n, { name: "Error", message: reason });
}

/** No known cause, and words that differ each time. */
export function missingProfile(cause, n) {
  const plan = String.fromCharCode(97 + (cause % 26)).repeat(1 + Math.floor(cause / 26));
  return jobFailed(n, { name: "Error", message: `user ${n} has no billing profile for the plan x${plan}` });
}

/** A mistake in code, which is grouped by its stack. */
export function bug(cause, n) {
  const stack = [
    `    at totalOf (/srv/app/src/invoices-${cause}.js:41:19)`,
    "    at renderInvoice (/srv/app/src/render.js:12:5)",
    "    at async handler (/srv/app/node_modules/fastify/lib/route.js:210:3)",
  ].join("\n");
  const message = "Cannot read properties of undefined (reading 'price')";
  return jobFailed(n, { name: "TypeError", message, stack });
}

function jobFailed(n, root) {
  const cause = { ...root, cause: null, phase: null };
  return {
    name: "JobFailed",
    message: `invoice ${n} was not sent`,
    phase: "task",
    details: { invoice: n },
    cause,
  };
}

export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}
