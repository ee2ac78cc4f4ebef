// A double of the Testflinger server, as strict as the real one about fields, roles and the cookie.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { z } from "zod";

const phase = z.enum(["setup", "provision", "firmware_update", "test", "allocate", "reserve", "cleanup"]);
const text = z.string();
const time = z.iso.datetime({ offset: true });
const agentFields = { state: text, comment: text, location: text, provision_type: text, identifier: text };
const schemas = {
  refresh: z.strictObject({ refresh_token: text }),
  agent: z
    .strictObject({ ...agentFields, job_id: text, queues: z.array(text), log: z.array(text) })
    .partial(),
  queues: z.record(text, text),
  images: z.record(text, z.record(text.regex(/^[^$.][^.]*$/), text)),
  result: z
    .strictObject({
      status: z.partialRecord(phase, z.int()),
      device_info: z.looseObject({}),
      job_state: text,
    })
    .partial(),
  log: z.strictObject({ fragment_number: z.int(), timestamp: time, phase, log_data: text }),
  provision: z.strictObject({ job_id: text, exit_code: z.int(), detail: text.optional() }),
  events: z.strictObject({
    agent_id: text,
    job_queue: text,
    job_status_webhook: z.url(),
    events: z.array(z.strictObject({ event_name: text, timestamp: time, detail: text })),
  }),
};

export const REFRESH_TOKEN = "refresh-token-of-the-agent";
export const WEBHOOK = "http://webhook.invalid/status";

class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export class Testflinger {
  /** @type {Map<string, any>} */ jobs = new Map();
  /** @type {Map<string, any>} */ agents = new Map();
  /** @type {any[]} Each accepted POST, in order. */ posts = [];
  /** @type {string[]} Requests that only a faulty client makes. */ violations = [];
  /** @type {Record<string, string[]>} */ restricted = {};
  tokens = new Set();
  refreshToken = REFRESH_TOKEN;
  polls = 0;
  keepLogs = true;
  /** @type {(method: string, path: string) => number | undefined} A status to answer with instead. */
  sabotage = () => undefined;
  port = 0;
  server = createServer((request, response) => void this.answer(request, response));

  async start() {
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    this.port = Object(this.server.address()).port;
    return this;
  }

  async stop() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  /** @param {object} data @param {Buffer} [attachments] */
  submit(data, attachments) {
    const id = randomUUID();
    const job = {
      id,
      data: { job_queue: "lab", job_status_webhook: WEBHOOK, ...data, job_id: id },
      attachments,
      result: { job_state: "waiting" },
      output: [],
      serial: [],
      events: [],
      logged: 0,
    };
    this.jobs.set(id, job);
    return job;
  }

  /** As the CLI does, and a parent job's cleanup. @param {{result: {job_state: string}}} job */
  cancel({ result }) {
    if (!result.job_state.startsWith("complete")) result.job_state = "cancelled";
  }

  /** @param {import("node:http").IncomingMessage} request @param {import("node:http").ServerResponse} response */
  async answer(request, response) {
    const url = new URL(request.url ?? "", "http://server");
    try {
      const body = await buffer(request);
      const status = this.sabotage(request.method ?? "", url.pathname);
      if (status) return void response.writeHead(status).end("sabotaged");
      const reply = await this.route(request, response, url, body);
      if (reply === undefined) response.writeHead(204).end();
      else response.end(typeof reply === "string" || Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
    } catch (error) {
      const { status = 500, message } = Object(error);
      if ([405, 422].includes(status)) this.violations.push(`${request.method} ${url.pathname}: ${message}`);
      response.writeHead(status).end(JSON.stringify({ message }));
    }
  }

  /**
   * @param {import("node:http").IncomingMessage} request @param {import("node:http").ServerResponse} response
   * @param {URL} url @param {Buffer} body
   */
  async route(request, response, url, body) {
    const path = decodeURIComponent(url.pathname.replace(/^\/v1/, ""));
    /** @param {keyof typeof schemas} kind */
    const input = (kind) => this.accept(kind, path, request.headers["content-type"], body);
    if (path === "/oauth2/refresh") return this.refresh(input("refresh").refresh_token);
    const { route, name, id } = routeOf(request.method, path);
    const job = this.jobs.get(id);
    this.authorize(route, request.headers);

    switch (route) {
      case "GET /agents/data/*":
        if (!this.agents.has(name)) throw new Refusal(404, "");
        return { name, ...this.agents.get(name), restricted_to: this.restricted };
      case "POST /agents/data/*":
        this.agents.set(name, { ...this.agents.get(name), ...input("agent") });
        response.setHeader("set-cookie", `agent_name=${name}; HttpOnly; Path=/; SameSite=Strict`);
        return { status: "OK" };
      case "POST /agents/queues":
        return input("queues") && "OK";
      case "POST /agents/images":
        return input("images") && "OK";
      case "POST /agents/provision_logs/*":
        return input("provision") && "OK";
      case "GET /job":
        return this.claim(url.searchParams.getAll("queue"));
      case "GET /job/*":
        throw new Refusal(403, "Only a contributor, a manager or an admin may read a job");
      case "GET /job/*/attachments":
        return job.attachments;
      case "POST /job/*/events": {
        const { events, job_status_webhook } = input("events");
        if (job_status_webhook !== WEBHOOK)
          throw new Refusal(403, "Invalid job_status_webhook URL specified");
        job.events = events;
        return "OK";
      }
      case "GET /result/*":
        return job && { test_output: logOf(job, "test"), ...job.result };
      case "POST /result/*":
        return Object.assign(job.result, input("result")) && "OK";
      case "POST /result/*/log/output":
      case "POST /result/*/log/serial": {
        const fragment = input("log");
        job.logged += fragment.log_data.length;
        if (this.keepLogs) job[path.endsWith("serial") ? "serial" : "output"].push(fragment);
        return "OK";
      }
      case "POST /result/*/artifact":
        job.artifact = await uploadedFile(request.headers, body);
        return this.posts.push({ kind: "artifact", path }) && "OK";
      default:
        throw new Refusal(405, "no such route");
    }
  }

  /** @param {keyof typeof schemas} kind @param {string} path @param {string | undefined} type @param {Buffer} body */
  accept(kind, path, type, body) {
    if (type !== "application/json") throw new Refusal(422, "not JSON");
    const { data, error } = schemas[kind].safeParse(JSON.parse(body.toString()));
    if (error) throw new Refusal(422, error.message);
    if (this.keepLogs || kind !== "log") this.posts.push({ kind, path, body: data });
    return data;
  }

  /** @param {string} route @param {import("node:http").IncomingHttpHeaders} headers */
  authorize(route, { authorization, cookie }) {
    if (authorization && !this.tokens.has(authorization)) throw new Refusal(401, "Token has expired");
    const isForAnyRole = ["GET /agents/data/*", "GET /result/*"].includes(route);
    if (!authorization && !isForAnyRole) throw new Refusal(403, "Forbidden");
    if (route === "GET /job" && !cookie?.includes("agent_name="))
      throw new Refusal(401, "Agent not identified");
  }

  /** @param {string} refreshToken */
  refresh(refreshToken) {
    if (refreshToken !== this.refreshToken) throw new Refusal(400, "Invalid refresh token.");
    const token = randomUUID();
    this.tokens.add(`Bearer ${token}`);
    return { access_token: token, token_type: "Bearer", expires_in: 600 };
  }

  /** @param {string[]} queues */
  claim(queues) {
    this.polls++;
    const waiting = [...this.jobs.values()].filter(({ result }) => result.job_state === "waiting");
    const job = waiting.find(({ data }) => queues.includes(data.job_queue));
    if (!job) return undefined;
    job.result.job_state = "running";
    const attached = job.attachments && { attachments_status: "complete" };
    return { ...job.data, ...attached, started_at: { $date: new Date().toISOString() } };
  }
}

/** @param {{output: {phase: string, log_data: string}[]}} job @param {string} phase */
export function logOf(job, phase) {
  return job.output.flatMap((fragment) => (fragment.phase === phase ? [fragment.log_data] : [])).join("");
}

/** @param {import("node:http").IncomingHttpHeaders} sent @param {Buffer} body */
async function uploadedFile(sent, body) {
  const headers = { "content-type": sent["content-type"] ?? "" };
  const file = (await new Response(new Uint8Array(body), { headers }).formData()).get("file");
  if (!(file instanceof Blob) || !sent["content-length"]) throw new Refusal(422, "no file");
  return Buffer.from(await file.arrayBuffer());
}

/** The route, with `*` for the agent's name or the job's id. @param {string | undefined} method @param {string} path */
function routeOf(method, path) {
  const [, name = ""] = /^\/agents\/\w+\/(.+)/.exec(path) ?? [];
  const [id = ""] = /[\da-f-]{36}/.exec(path) ?? [];
  return { route: `${method} ${path.replace(name ? /[^/]+$/ : id || /^$/, "*")}`, name, id };
}
