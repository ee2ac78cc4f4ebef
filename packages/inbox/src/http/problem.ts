import { STATUS_CODES } from "node:http";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { FastifyError, FastifyInstance, FastifyReply } from "fastify";
import type { Answer, Protocol } from "../protocols/protocol.js";
import { describeOutage } from "../store/write-health.js";

declare module "fastify" {
  interface FastifyContextConfig {
    protocol?: Protocol;
  }
}

const RETRY_SECONDS = "1";

/**
 * Answers in the words of the route's protocol, or else with RFC 9457 problem details. Overload (429) and an
 * outage (503) both make a sender keep its reports, and try again.
 */
export function refuse(reply: FastifyReply, given: number, why: string, more?: object): FastifyReply {
  const detail = shorten(sanitize(why), 1000);
  if (given === 429 || given === 503) reply.header("retry-after", RETRY_SECONDS);
  if (given === 401) reply.header("www-authenticate", "Bearer");
  const { protocol } = reply.routeOptions.config;
  if (protocol?.refusal) return answerWith(reply, protocol.refusal({ status: given, detail }, reply.request));
  const status = given === 429 ? 503 : given;
  return reply
    .code(status)
    .type("application/problem+json")
    .send({ title: STATUS_CODES[status], status, detail, ...more });
}

export function answerWith(reply: FastifyReply, { status, headers = {}, body }: Answer): FastifyReply {
  return reply.code(status).headers(headers).send(body);
}

export function answerErrors(app: FastifyInstance, onError: (error: unknown) => void): void {
  let warnedAt = -Infinity;
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE")
      return refuse(reply, 413, `the body is over the limit of ${request.routeOptions.bodyLimit} bytes`);
    if (error.statusCode && error.statusCode < 500) return refuse(reply, error.statusCode, error.message);
    // Every sender retries during an outage of the database, and one line says it as well as a thousand.
    if (performance.now() - warnedAt > 5000) {
      warnedAt = performance.now();
      onError(error);
    }
    const outage = describeOutage(error);
    return outage ? refuse(reply, 503, outage) : refuse(reply, 500, "the inbox failed; its log says why");
  });
}
