import { domainToASCII } from "node:url";
import { z } from "zod";
import { invalid } from "../../failures/refusal.js";
import type { Domain } from "../../model/records.js";
import { HOSTNAME } from "../../model/sections.js";
import type { Controller } from "../../rollout/controller.js";
import { reroute } from "../../rollout/routing.js";
import { deleteDomain, domainsOf, insertDomain } from "../../store/apps.js";
import { stamp } from "../../store/schema.js";
import { APP, type Api } from "../api.js";
import { filled } from "../input.js";
import { linked, paged, range } from "../pages.js";
import { empty, stamped, stampView } from "../views.js";

// An Ingress takes a wildcard as the first label, and no IP address.
const VALID = new RegExp(`^(?![\\d.]+$)(?=.{1,253}$)(\\*\\.(?=.+\\.))?${HOSTNAME}$`);

const hostname = filled
  .transform((name) => (/[\s/\\?#%]/.test(name) ? "" : domainToASCII(name).replace(/\.$/, "")))
  .refine((name) => VALID.test(name), "Hostname does not look valid.");
const domainSchema = stamped.extend({ domain: z.string() });

export function domainRoutes(api: Api, controller: Controller, platformDomain: string | undefined): void {
  const { db } = controller.store;
  const view = (domain: Domain): z.infer<typeof domainSchema> => ({ ...domain, ...stampView(domain) });

  api.get(`${APP}/domains`, {
    schema: {
      summary: "List domains; the app's id is the first",
      "x-access": "collaborator",
      querystring: range,
      response: { 200: paged(domainSchema) },
    },
    async handler(request) {
      const { limit, offset } = request.query;
      const all = await domainsOf(db, request.app.id);
      return linked(request, { count: all.length, results: all.slice(offset, offset + limit) }, view);
    },
  });

  api.post(`${APP}/domains`, {
    schema: {
      summary: "Add a domain",
      "x-access": "collaborator",
      body: z.object({ domain: hostname }),
      response: { 201: domainSchema },
    },
    async handler({ app, user, body }, reply) {
      // It would take the traffic of the app that has the short name.
      if (platformDomain && body.domain.replace(/^[^.]+\./, "") === platformDomain)
        throw invalid("domain", `Give a name under ${platformDomain} without that ending.`);
      const domain = { ...stamp(app.id, user.username), domain: body.domain };
      if (!(await insertDomain(db, domain)))
        throw invalid("domain", "Domain is already in use by another application");
      await reroute(controller, app, () => deleteDomain(db, app.id, domain.domain));
      return reply.code(201).send(view(domain));
    },
  });

  api.delete(`${APP}/domains/:domain`, {
    schema: {
      summary: "Remove a domain",
      "x-access": "collaborator",
      params: z.object({ id: z.string(), domain: hostname }),
      response: { 204: empty },
    },
    async handler({ app, params }, reply) {
      const domain = await deleteDomain(db, app.id, params.domain);
      await reroute(controller, app, () => insertDomain(db, domain));
      return reply.code(204).send();
    },
  });
}
