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

/** Who may call a route. The last two are about the app in its path; an administrator is always allowed. */
export type Access = "anyone" | "user" | "admin" | "collaborator" | "owner";

declare module "fastify" {
  interface FastifySchema {
    "x-access"?: Access;
  }

  interface FastifyRequest {
    /** Set unless the route is for anyone. */
    user: User;
    /** Set if the route is for collaborators or the owner. */
    app: App;
  }
}

export const APP = "/v2/apps/:id";
