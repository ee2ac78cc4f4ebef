import type { FastifyInstance, FastifyReply } from "fastify";
import type { z } from "zod";
import { listCauses, listChoices } from "../query/causes.js";
import { listChanges } from "../query/changes.js";
import { causesQuery, changesQuery, reportsQuery } from "../query/filter.js";
import { listReports } from "../query/reports.js";
import type { Store } from "../store/tables.js";
import type { Guard } from "./access.js";
import { filterIn } from "./requests.js";

export function serveReading(app: FastifyInstance, store: Store, onRequest: Guard[]): void {
  function serveList<Query>(
    path: string,
    schema: z.ZodType<Query>,
    list: (query: Query, signal: AbortSignal) => Promise<object>,
  ): void {
    app.get(path, { onRequest }, async (request, reply) => {
      const query = filterIn(request.query, schema);
      return whileAwaited(reply, (signal) => list(query, signal));
    });
  }

  serveList("/v1/reports", reportsQuery, (query, signal) => listReports(store, query, signal));
  serveList("/v1/causes", causesQuery, (query, signal) => listCauses(store, query, signal));
  serveList("/v1/changes", changesQuery, (query) => listChanges(store, query));
  app.get("/v1/filters", { onRequest }, () => listChoices(store));
}

/** The page drops a search when its words change. Going on with it would slow the next one. */
async function whileAwaited(
  reply: FastifyReply,
  search: (signal: AbortSignal) => Promise<object>,
): Promise<object> {
  const left = new AbortController();
  reply.raw.once("close", () => left.abort());
  try {
    return await search(left.signal);
  } catch (error) {
    if (reply.request.socket.destroyed) return reply.hijack();
    throw error;
  }
}
