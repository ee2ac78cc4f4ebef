import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { type Refusal, refuse } from "../failures/refusal.js";
import type { Controller } from "../rollout/controller.js";
import { collaboratorsOf, getApp } from "../store/apps.js";
import { userOfToken } from "../store/tokens.js";
import type { Access, Api } from "./api.js";

const appParams = z.object({ id: z.string() });

/** Checks the caller before the body is read. A route that does not say who may call it cannot be added. */
export function guardRoutes(api: Api, controller: Controller): void {
  const { db } = controller.store;
  api.decorateRequest("user");
  api.decorateRequest("app");
  api.addHook("onRoute", ({ url, schema }) => {
    if (!schema?.["x-access"]) throw new Error(`${url} does not say who may call it`);
    if (schema["x-access"] !== "anyone") schema.security = [{ token: [] }];
  });
  api.addHook("onRequest", async (request) => {
    const access = request.is404 ? "anyone" : request.routeOptions.schema?.["x-access"];
    if (access === "anyone") return;
    const token = tokenOf(request);
    const user = token && (await userOfToken(db, token));
    if (!user) throw refuse(401, token ? "Invalid token." : "Authentication credentials were not provided.");
    request.user = user;
    if (access === "user") return;
    if (access !== "admin") request.app = await getApp(db, appParams.parse(request.params).id);
    if (!user.isAdmin) await requireAccess(controller, access, request);
  });
}

async function requireAccess(
  { store, scheduler, schedulerName }: Controller,
  access: Access | undefined,
  { user, app }: FastifyRequest,
): Promise<void> {
  if (access === "admin") throw forbidden();
  if (access === "deployer" && !scheduler.keepsAppsApart)
    throw refuse(
      403,
      `The ${schedulerName} scheduler cannot keep users apart, so only administrators may do this.`,
    );
  if (app.owner === user.username) return;
  if (access === "owner" || !(await collaboratorsOf(store.db, app.id)).includes(user.username))
    throw forbidden();
}

export function tokenOf({ headers }: FastifyRequest): string {
  return /^(?:token|bearer) +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
}

export function forbidden(): Refusal {
  return refuse(403, "You do not have permission to perform this action.");
}
