import { toEnvelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { requestFailure } from "../failures/from-request.js";
import { notFound, Refusal, refuse } from "../failures/refusal.js";
import { refusalOf } from "../failures/to-deis.js";
import type { Telemetry } from "../telemetry.js";
import type { Api } from "./api.js";
import { BODY_LIMIT } from "./input.js";

const METHODS = ["GET", "POST", "DELETE"] as const;

export function answerErrors(api: Api, telemetry: Telemetry): void {
  api.setErrorHandler((error: FastifyError, request, reply) =>
    send(reply, refusalFor(error, request, telemetry)),
  );
  api.setNotFoundHandler(({ method, url }, reply) => {
    const [path = ""] = url.split("?");
    const allowed = METHODS.filter((other) => api.findRoute({ method: other, url: path }));
    if (allowed.length === 0) return send(reply, notFound(`There is no route ${shorten(path, 200)}.`));
    send(reply.header("allow", allowed.join(", ")), refuse(405, `Method "${method}" not allowed.`));
  });
}

function refusalFor(error: FastifyError, request: FastifyRequest, telemetry: Telemetry): Refusal {
  if (error instanceof Refusal) return error;
  const { code, statusCode = 500, message } = error;
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE")
    return refuse(413, `The body is larger than ${BODY_LIMIT} bytes.`);
  if (statusCode < 500) return refuse(statusCode, message);

  const route = `${request.method} ${request.routeOptions.url}`;
  const failure = requestFailure(route, error);
  const refusal = refusalOf(toEnvelope(failure, { stack: false }), Boolean(request.user));
  if (refusal.status >= 500) telemetry.warn(failure, request.app?.id ?? route);
  return refusal;
}

function send(reply: FastifyReply, { status, body, retryAfterSeconds }: Refusal): void {
  if (status === 401) reply.header("www-authenticate", "Token");
  if (retryAfterSeconds) reply.header("retry-after", retryAfterSeconds);
  reply
    .code(status)
    .type("application/json; charset=utf-8")
    .send(Buffer.from(JSON.stringify(body)));
}
