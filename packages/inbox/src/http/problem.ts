import { STATUS_CODES } from "node:http";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { FastifyError, FastifyInstance, FastifyReply } from "fastify";
import { describeOutage } from "../store/write-health.js";

/** Answers with RFC 9457 problem details. */
export function refuse(reply: FastifyReply, status: number, detail: string, more?: object): FastifyReply {
  return reply
    .code(status)
    .type("application/problem+json")
    .send({ title: STATUS_CODES[status], status, detail: shorten(sanitize(detail), 1000), ...more });
}

/** An answer that makes a sender keep its reports, and try again. */
export function askToRetry(reply: FastifyReply, detail: string, more?: object): FastifyReply {
  return refuse(reply.header("retry-after", "1"), 503, detail, more);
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
    return outage ? askToRetry(reply, outage) : refuse(reply, 500, "the inbox failed; its log says why");
  });
}
