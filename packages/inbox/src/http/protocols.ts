import type { Rule } from "@failform/diagnose";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Body, Refusal } from "../ingest/parts.js";
import { encodingOf } from "../ingest/unpack.js";
import { PROTOCOLS } from "../protocols/all.js";
import type { Protocol, Sent } from "../protocols/protocol.js";
import { type Access, bearerToken, type Guard } from "./access.js";
import { answerPreflight, guardOrigins } from "./browsers.js";
import type { Intake } from "./intake.js";
import { answerWith, refuse } from "./problem.js";

interface Serving {
  intake: Intake;
  access: Access;
  whenOpen: Guard;
  origins: readonly string[];
  rules: readonly Rule[] | undefined;
}

interface Route {
  Body: Buffer | undefined;
  Querystring: Sent["query"];
  Params: Sent["params"];
}

/** The routes of other systems' protocols. */
export function serveProtocols(app: FastifyInstance, serving: Serving): void {
  for (const protocol of PROTOCOLS) serve(app, protocol, serving);
}

function serve(
  app: FastifyInstance,
  protocol: Protocol,
  { intake, access, whenOpen, origins, rules }: Serving,
): void {
  const { name, maxBytes } = protocol;
  const whenAllowed = guardOrigins(origins);
  const tokenOf = (request: FastifyRequest<Route>): string | undefined =>
    protocol.tokenIn?.(request) ?? bearerToken(request);
  const mayBeInBody = (request: FastifyRequest<Route>): boolean =>
    !!protocol.tokenInBody && !tokenOf(request);

  async function whenAcceptable(request: FastifyRequest<Route>, reply: FastifyReply): ReturnType<Guard> {
    const denied = access.check(request, "send", tokenOf(request));
    const refusal =
      (denied?.status === 401 && mayBeInBody(request) ? undefined : denied) ??
      encodingOf(request.headers["content-encoding"]);
    return "status" in refusal ? refuse(reply, refusal.status, refusal.detail) : undefined;
  }

  async function handler(request: FastifyRequest<Route>, reply: FastifyReply): Promise<FastifyReply> {
    const parse = (bytes: Buffer): Body | Refusal =>
      (mayBeInBody(request) && access.check(request, "send", protocol.tokenInBody?.(bytes))) || {
        parts: protocol.read(bytes, request, rules),
      };
    const upload = {
      ...encodingOf(request.headers["content-encoding"]),
      bytes: request.body ?? Buffer.alloc(0),
      maxBytes,
    };
    const outcome = await intake.take(name, upload, parse);
    return "status" in outcome
      ? refuse(reply, outcome.status, outcome.detail)
      : answerWith(reply, protocol.answer(outcome, request));
  }

  const onRequest = [whenAllowed, whenAcceptable, whenOpen, intake.whenRoom];
  for (const path of protocol.paths) {
    app.options(path, { onRequest: whenAllowed }, answerPreflight);
    app.post<Route>(
      path,
      { bodyLimit: maxBytes, config: { protocol }, onRequest, preHandler: intake.whenRoom },
      handler,
    );
  }
}
