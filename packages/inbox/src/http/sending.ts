import type { IncomingHttpHeaders } from "node:http";
import { unescape as decode } from "node:querystring";
import { toText } from "@failform/runtime/text";
import type { FastifyInstance, FastifyReply } from "fastify";
import { NOT_OTLP, readBody } from "../ingest/body.js";
import type { Guard } from "./access.js";
import type { Intake } from "./intake.js";
import { refuse } from "./problem.js";

const MAX_BODY_BYTES = 4 * 2 ** 20;

/** The route of our own reports. */
export function serveSending(app: FastifyInstance, intake: Intake, onRequest: Guard[]): void {
  const { whenRoom } = intake;

  // The address that the inbox prints is the first thing that people try to report to.
  app.post("/", async (_request, reply) => refuse(reply, 404, `send reports to ${app.prefix}/v1/reports`));

  app.post<{ Body: Buffer | undefined; Querystring: Record<string, unknown> }>(
    "/v1/reports",
    { bodyLimit: MAX_BODY_BYTES, onRequest: [...onRequest, whenReadable, whenRoom], preHandler: whenRoom },
    async (request, reply): Promise<FastifyReply | object> => {
      const upload = { bytes: request.body ?? Buffer.alloc(0), maxBytes: MAX_BODY_BYTES };
      const defaults = { ...queryAttributes(request.query), ...binaryModeAttributes(request.headers) };
      // A file that curl sends may have been saved with a byte order mark, or by PowerShell as UTF-16.
      const outcome = await intake.take("failform", upload, (bytes) => readBody(toText(bytes), defaults));
      if ("status" in outcome) return refuse(reply, outcome.status, outcome.detail);
      const { problem, accepted, duplicates, rejected } = outcome;
      // Reporters know the inbox by these fields, and only then send it batches.
      const answer = { accepted, duplicates, rejected };
      return problem ? refuse(reply, 400, problem, answer) : answer;
    },
  );
}

const whenReadable: Guard = async ({ headers }, reply) => {
  if ((headers["content-encoding"] ?? "identity") !== "identity")
    return refuse(reply, 415, "the body must not be compressed");
  return headers["content-type"]?.includes("protobuf") ? refuse(reply, 415, NOT_OTLP) : undefined;
};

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
