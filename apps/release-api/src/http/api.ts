import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { App, User } from "../model/records.js";

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/**
 * Who may call a route. The last three are about the app in its path; an administrator is always allowed.
 * A deployer is a collaborator, if the scheduler keeps apps apart.
 */
export type Access = "anyone" | "user" | "admin" | "collaborator" | "deployer" | "owner";

declare module "fastify" {
  interface FastifySchema {
    "x-access"?: Access;
  }

  interface FastifyRequest {
    /** Set unless the route is for anyone. */
    user: User;
    /** Set if the route is for collaborators, deployers or the owner. */
    app: App;
  }
}

export const APP = "/v2/apps/:id";
