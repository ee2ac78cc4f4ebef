import type { Controller } from "../../rollout/controller.js";
import { checkKeys } from "../../store/sealed.js";
import type { Api } from "../api.js";

export function serviceRoutes(api: Api, { store, telemetry: { metrics } }: Controller): void {
  const open = (summary: string): { schema: { summary: string; "x-access": "anyone" } } => ({
    schema: { summary, "x-access": "anyone" },
  });

  api.get("/healthz", open("Whether the server is alive"), async () => "OK");

  api.get("/readiness", open("Whether the server can reach its database, and has the key to it"), () =>
    checkKeys(store).then(() => "OK"),
  );

  api.get("/metrics", open("Prometheus metrics"), async (_, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  );

  api.get("/openapi.json", open("This description"), async () => api.swagger());

  const summary = "Clients recognise a controller by the 401 that this gives without a token";
  api.get("/v2", { schema: { summary, "x-access": "user" } }, async () => ({ openapi: "/openapi.json" }));
}
