import { databaseFailure } from "@failform/database";
import { Failure, toEnvelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { TooManyAttempts } from "../auth/attempts.js";
import { detailOf, hintOf } from "../model/failure.js";
import type { Release } from "../model/records.js";
import { notFound, Refusal, refuse } from "../refusal.js";
import type { Journal } from "../rollout/controller.js";
import type { Api } from "./api.js";
import { BODY_LIMIT } from "./input.js";

const METHODS = ["GET", "POST", "DELETE"] as const;
// On finding one of these in a `detail`, the Deis CLI shows a fixed text of its own instead.
const CLI_TRIGGERS =
  /does not exist in application|version cannot be below 0|No nodes matched the provided labels/g;

/** The Deis CLI hides the body of a 500, so only a bug of ours gets that status. */
export function answerFailures(api: Api, journal: Journal): void {
  api.setErrorHandler((error: FastifyError, request, reply) => {
    if (error instanceof TooManyAttempts) reply.header("retry-after", error.seconds);
    send(reply, refusalFor(error, request, journal));
  });
  api.setNotFoundHandler(({ method, url }, reply) => {
    const [path = ""] = url.split("?");
    const allowed = METHODS.filter((other) => api.findRoute({ method: other, url: path }));
    if (allowed.length === 0) return send(reply, notFound(`There is no route ${shorten(path, 200)}.`));
    send(reply.header("allow", allowed.join(", ")), refuse(405, `Method "${method}" not allowed.`));
  });
}

/** Throws the answer to a failed release. The CLI prints it whole, so the envelope stays on the release. */
export function requireSuccess({ error, kind, version }: Release): void {
  if (!error) return;
  const isBusy = error.cause?.name === "RolloutInProgress";
  const status = isBusy && kind !== "build" ? 409 : kind === "scale" ? 503 : 400;
  const detail = detailOf(error).replace(CLI_TRIGGERS, (words) => words.replace(" ", "\u00a0"));
  // `detail` is last, so that no other field trails its last line.
  throw new Refusal(status, { version, hint: hintOf(error), detail });
}

function refusalFor(error: FastifyError, request: FastifyRequest, journal: Journal): Refusal {
  if (error instanceof Refusal) return error;
  const { code, statusCode = 500, message } = error;
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE")
    return refuse(413, `The body is larger than ${BODY_LIMIT} bytes.`);
  if (statusCode < 500) return refuse(statusCode, message);

  const route = `${request.method} ${request.routeOptions.url}`;
  const known = error instanceof Failure ? error : databaseFailure(error);
  const failure =
    known ?? new Failure("InternalError", `${route} hit a bug`, { fault: "internal", cause: error });
  const envelope = toEnvelope(failure, { stack: false });
  if (envelope.cause?.name === "NamespaceTaken") return refuse(409, detailOf(envelope));
  journal.warn(failure, request.app?.id ?? route);
  if (!known) return refuse(500, "The server hit a bug of its own. Its log says more.");
  // Where the database is, is not for strangers.
  return refuse(503, request.user ? detailOf(envelope) : envelope.message);
}

function send(reply: FastifyReply, { status, body }: Refusal): void {
  if (status === 401) reply.header("www-authenticate", "Token");
  reply
    .code(status)
    .type("application/json; charset=utf-8")
    .send(Buffer.from(JSON.stringify(body)));
}
