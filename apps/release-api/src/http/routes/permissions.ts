import { z } from "zod";
import type { Controller } from "../../rollout/controller.js";
import { addCollaborator, collaboratorsOf, removeCollaborator } from "../../store/apps.js";
import { getUser, listUsers, setAdmin } from "../../store/users.js";
import { forbidden } from "../access.js";
import { APP, type Api } from "../api.js";
import { username } from "../input.js";
import { linked, paged, range } from "../pages.js";
import { empty, userSchema, userView } from "../views.js";

const named = z.object({ username });

export function permissionRoutes(api: Api, { store }: Controller): void {
  const { db } = store;

  api.get("/v2/users", {
    schema: {
      summary: "List users",
      "x-access": "admin",
      querystring: range,
      response: { 200: paged(userSchema) },
    },
    handler: async (request) => linked(request, await listUsers(db, request.query), userView),
  });

  api.get("/v2/admin/perms", {
    schema: {
      summary: "List administrators",
      "x-access": "admin",
      querystring: range,
      response: { 200: paged(userSchema.pick({ username: true, is_superuser: true })) },
    },
    handler: async (request) => linked(request, await listUsers(db, request.query, "admins"), userView),
  });

  api.post("/v2/admin/perms", {
    schema: {
      summary: "Make a user an administrator",
      "x-access": "admin",
      body: named,
      response: { 201: empty },
    },
    async handler({ body }, reply) {
      await setAdmin(store, body.username, true);
      return reply.code(201).send();
    },
  });

  api.delete("/v2/admin/perms/:username", {
    schema: {
      summary: "Make an administrator a user",
      "x-access": "admin",
      params: named,
      response: { 204: empty },
    },
    async handler({ params }, reply) {
      await setAdmin(store, params.username, false);
      return reply.code(204).send();
    },
  });

  api.get(`${APP}/perms`, {
    schema: {
      summary: "List collaborators",
      "x-access": "collaborator",
      response: { 200: z.object({ users: z.array(z.string()) }) },
    },
    handler: async ({ app }) => ({ users: await collaboratorsOf(db, app.id) }),
  });

  api.post(`${APP}/perms`, {
    schema: { summary: "Add a collaborator", "x-access": "owner", body: named, response: { 201: empty } },
    async handler({ app, body }, reply) {
      await addCollaborator(db, app.id, (await getUser(db, body.username)).username);
      return reply.code(201).send();
    },
  });

  api.delete(`${APP}/perms/:username`, {
    schema: {
      summary: "Remove a collaborator; a collaborator can remove only themselves",
      "x-access": "collaborator",
      params: named.extend({ id: z.string() }),
      response: { 204: empty },
    },
    async handler({ app, user, params }, reply) {
      if (!user.isAdmin && user.username !== app.owner && user.username !== params.username)
        throw forbidden();
      await removeCollaborator(db, app.id, params.username);
      return reply.code(204).send();
    },
  });
}
