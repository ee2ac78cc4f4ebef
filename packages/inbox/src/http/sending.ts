import type { IncomingHttpHeaders } from "node:http";
import { unescape as decode } from "node:querystring";
import { Masker, sanitize } from "@failform/error-envelope/text";
import type { FastifyInstance, FastifyReply } from "fastify";
import { type Arrival, Intake } from "../ingest/arrival.js";
import type { Backlog } from "../ingest/backlog.js";
import { isObject, type Rejection, readItem } from "../ingest/incoming.js";
import { failuresIn } from "../store/counts.js";
import type { Guard } from "./access.js";
import type { Count } from "./health.js";
import { refuse } from "./problem.js";

interface Sending {
  backlog: Backlog;
  /** Masked wherever a report holds them. */
  secrets: string[];
  count: Count;
  onRequest: Guard;
}

const MAX_BODY_BYTES = 4 * 2 ** 20;
const MAX_BATCH = 1000;
const NOT_OTLP = "the inbox takes CloudEvents, not OTLP: give its URL without otlp+";

export function serveSending(app: FastifyInstance, { backlog, secrets, count, onRequest }: Sending): void {
  const tokens = new Masker(secrets);
  const whenRoom: Guard = async (_request, reply) =>
    backlog.isFull
      ? refuse(
          reply.header("retry-after", "1"),
          503,
          `the backlog is full: ${backlog.size} reports wait to be stored`,
        )
      : undefined;

  // The address that the inbox prints is the first thing that people try to report to.
  app.post("/", async (_request, reply) => refuse(reply, 404, `send reports to ${app.prefix}/v1/reports`));

  app.post<{ Body: Buffer | undefined; Querystring: Record<string, unknown> }>(
    "/v1/reports",
    // The backlog is checked before the body is read, to refuse quickly, and after, as it may have filled.
    { bodyLimit: MAX_BODY_BYTES, onRequest: [onRequest, whenRoom], preHandler: whenRoom },
    async (request, reply): Promise<FastifyReply | object> => {
      const encoding = request.headers["content-encoding"] ?? "identity";
      if (encoding !== "identity") return refuse(reply, 415, "the body must not be compressed");
      if (request.headers["content-type"]?.includes("protobuf")) return refuse(reply, 415, NOT_OTLP);
      const text = decodeBody(request.body ?? Buffer.alloc(0));
      let body: unknown;
      try {
        body = JSON.parse(text);
      } catch (error) {
        // The parser quotes the text around the fault, which may be part of a secret.
        return refuse(
          reply,
          400,
          `the body is not JSON: ${String(error).replace(/^\w+: |, (?:\.{3})?".*/gs, "")}`,
        );
      }
      if (isObject(body) && "resourceLogs" in body) return refuse(reply, 415, NOT_OTLP);
      const items: unknown[] = Array.isArray(body) ? body : [body];
      if (items.length > MAX_BATCH) {
        return refuse(reply, 413, `a batch holds at most ${MAX_BATCH} reports, and this has ${items.length}`);
      }

      const defaults = { ...queryAttributes(request.query), ...binaryModeAttributes(request.headers) };
      // One search of the body spares nearly every request one for each field.
      const present = tokens.find(text).length > 0 ? secrets : undefined;
      const { arrivals, rejected } = sort(items, defaults, present);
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

function sort(
  items: unknown[],
  defaults: Record<string, unknown>,
  secrets: string[] | undefined,
): { arrivals: Arrival[]; rejected: (Rejection & { index: number })[] } {
  const intake = new Intake(secrets);
  const arrivals = [];
  const rejected = [];
  for (const [index, item] of items.entries()) {
    // One id for a whole batch would make all but the first look like repeats.
    const own = defaults.id && items.length > 1 ? { ...defaults, id: `${defaults.id}/${index}` } : defaults;
    const read = readItem(item, own);
    if ("report" in read) arrivals.push(intake.prepare(read.report));
    else rejected.push({ index, ...read, source: read.source && sanitize(read.source, secrets) });
  }
  return { arrivals, rejected };
}

/** A file that curl sends may have been saved with a byte order mark, or by PowerShell as UTF-16. */
function decodeBody(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  return encoding ? new TextDecoder(encoding).decode(bytes) : bytes.toString().replace(/^\ufeff/, "");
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
