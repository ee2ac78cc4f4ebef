import type { Rule } from "@failform/diagnose";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Body, Refusal } from "../ingest/parts.js";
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
  const { name, maxBytes, isForBrowsers } = protocol;
  const role = isForBrowsers ? "browser" : "send";
  const whenAllowed = guardOrigins(isForBrowsers ? origins : []);

  const tokenOf = (request: FastifyRequest<Route>): string | undefined =>
    protocol.tokenIn?.(request) ?? bearerToken(request);

  async function whenKnown(request: FastifyRequest<Route>, reply: FastifyReply): ReturnType<Guard> {
    const token = tokenOf(request);
    const denied = access.check(request, role, token);
    const mayBeInBody = denied?.status === 401 && !token && protocol.tokenInBody;
    return denied && !mayBeInBody ? refuse(reply, denied.status, denied.detail) : undefined;
  }

  async function handler(request: FastifyRequest<Route>, reply: FastifyReply): Promise<FastifyReply> {
    function parse(bytes: Buffer): Body | Refusal {
      const denied = tokenOf(request)
        ? undefined
        : access.check(request, role, protocol.tokenInBody?.(bytes));
      return denied ?? { parts: protocol.read(bytes, request, rules) };
    }
    const { body: bytes = Buffer.alloc(0), headers } = request;
    const outcome = await intake.take(
      name,
      { bytes, encoding: headers["content-encoding"], maxBytes },
      parse,
    );
    if ("status" in outcome) return refuse(reply, outcome.status, outcome.detail);
    return answerWith(reply, protocol.answer(outcome, request));
  }

  const onRequest = [whenAllowed, whenKnown, whenOpen, intake.whenRoom];
  for (const path of protocol.paths) {
    if (isForBrowsers) app.options(path, { onRequest: whenAllowed }, answerPreflight);
    app.post<Route>(
      path,
      { bodyLimit: maxBytes, config: { protocol }, onRequest, preHandler: intake.whenRoom },
      handler,
    );
  }
}
