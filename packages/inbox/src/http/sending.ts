import type { IncomingHttpHeaders } from "node:http";
import { unescape as decode } from "node:querystring";
import { setImmediate } from "node:timers/promises";
import { Masker, sanitize } from "@failform/error-envelope/text";
import type { FastifyInstance, FastifyReply } from "fastify";
import { type Arrival, Intake } from "../ingest/arrival.js";
import type { Backlog } from "../ingest/backlog.js";
import { type Body, NOT_OTLP, readBody } from "../ingest/body.js";
import { type Rejection, readItem } from "../ingest/incoming.js";
import { failuresIn } from "../store/counts.js";
import type { Guard } from "./access.js";
import type { Count } from "./health.js";
import { putOff, refuse } from "./problem.js";

interface Sending {
  backlog: Backlog;
  /** Masked wherever a report holds them. */
  secrets: string[];
  count: Count;
  onRequest: Guard;
}

const MAX_BODY_BYTES = 4 * 2 ** 20;
// Other requests are served after this long. Those that pause stay in memory, parsed, so they are limited.
const TURN_MS = 10;
const MAX_BYTES_IN_WORK = 32 * 2 ** 20;
const SMALL_BODY_BYTES = 2 ** 16;

export function serveSending(app: FastifyInstance, { backlog, secrets, count, onRequest }: Sending): void {
  const tokens = new Masker(secrets);
  let bytesInWork = 0;
  const whenRoom: Guard = async (_request, reply) =>
    backlog.isFull
      ? putOff(reply, `the backlog is full: ${backlog.size} reports wait to be stored`)
      : undefined;

  // The address that the inbox prints is the first thing that people try to report to.
  app.post("/", async (_request, reply) => refuse(reply, 404, `send reports to ${app.prefix}/v1/reports`));

  app.post<{ Body: Buffer | undefined; Querystring: Record<string, unknown> }>(
    "/v1/reports",
    // The backlog is checked before the body is read, to refuse quickly, and after, as it may have filled.
    { bodyLimit: MAX_BODY_BYTES, onRequest: [onRequest, whenReadable, whenRoom], preHandler: whenRoom },
    async (request, reply): Promise<FastifyReply | object> => {
      const bytes = request.body ?? Buffer.alloc(0);
      if (bytes.length > SMALL_BODY_BYTES && bytesInWork >= MAX_BYTES_IN_WORK)
        return putOff(reply, "the inbox is busy with other large requests");
      const body = readBody(bytes);
      if ("status" in body) return refuse(reply, body.status, body.detail);

      const defaults = { ...queryAttributes(request.query), ...binaryModeAttributes(request.headers) };
      // One search of the body spares nearly every request one for each field.
      const present = tokens.find(body.text).length > 0 ? secrets : undefined;
      bytesInWork += bytes.length;
      const { arrivals, rejected } = await sort(body, defaults, present).finally(() => {
        bytesInWork -= bytes.length;
      });
      const fresh = arrivals.length > 0 ? await backlog.add(arrivals) : [];
      // Reporters know the inbox by these fields, and only then send it batches.
      const answer = { accepted: fresh.length, duplicates: arrivals.length - fresh.length, rejected };
      const accepted = failuresIn(fresh.map(({ row }) => row));
      const duplicate = failuresIn(arrivals.map(({ row }) => row)) - accepted;
      count({ accepted, duplicate, rejected: rejected.length });
      return arrivals.length === 0 && rejected[0] ? refuse(reply, 400, rejected[0].detail, answer) : answer;
    },
  );
}

const whenReadable: Guard = async ({ headers }, reply) => {
  if ((headers["content-encoding"] ?? "identity") !== "identity")
    return refuse(reply, 415, "the body must not be compressed");
  return headers["content-type"]?.includes("protobuf") ? refuse(reply, 415, NOT_OTLP) : undefined;
};

async function sort(
  { items, depth }: Body,
  defaults: Record<string, unknown>,
  secrets: string[] | undefined,
): Promise<{ arrivals: Arrival[]; rejected: (Rejection & { index: number })[] }> {
  const intake = new Intake(secrets);
  const arrivals = [];
  const rejected = [];
  let turnBegan = performance.now();
  for (const [index, item] of items.entries()) {
    if (performance.now() - turnBegan > TURN_MS) {
      await setImmediate();
      turnBegan = performance.now();
    }
    // One id for a whole batch would make all but the first look like repeats.
    const own = defaults.id && items.length > 1 ? { ...defaults, id: `${defaults.id}/${index}` } : defaults;
    const read = readItem(item, own, depth);
    if ("report" in read) arrivals.push(intake.prepare(read.report));
    else rejected.push({ index, ...read, source: read.source && sanitize(read.source, secrets) });
  }
  return { arrivals, rejected };
}

/** A script's unset variable, or a + that it did not escape, must not cost it its report. */
function queryAttributes(query: Record<string, unknown>): Record<string, unknown> {
  const given = Object.fromEntries(Object.entries(query).filter(([, value]) => value));
  if (typeof given.time === "string") given.time = given.time.replace(/ (?=\d\d:\d\d$)/, "+");
  return given;
}

/** In CloudEvents' binary mode, which its SDKs use by default, the body is the bare envelope. */
function binaryModeAttributes(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers)
      .filter(([name]) => name.startsWith("ce-"))
      .map(([name, value]) => [name.slice(3), decode(String(value))]),
  );
}
