import type { FastifyInstance } from "fastify";
import { Counter, Gauge, Registry } from "prom-client";
import type { Backlog } from "../ingest/backlog.js";
import type { Store } from "../store/tables.js";
import type { WriteHealth } from "../store/write-health.js";
import type { Upgrade } from "../upgrade/upgrade.js";
import { askToRetry } from "./problem.js";

export type Count = (outcomes: Record<"accepted" | "duplicate" | "rejected", number>) => void;

/** `/healthz`, `/readyz` and `/metrics`. They need no token, so they hold nothing that a report said. */
export function serveHealth(
  app: FastifyInstance,
  { db }: Store,
  backlog: Backlog,
  writes: WriteHealth,
  upgrade: Upgrade,
): Count {
  const registry = new Registry();
  const registers = [registry];
  const reports = new Counter({
    name: "failform_inbox_reports_total",
    help: "Reports received, by outcome. A folded one counts as the failures that it stands for.",
    labelNames: ["outcome"],
    registers,
  });
  const gauge = (name: string, help: string, measure: () => Promise<number>): Gauge =>
    new Gauge({
      name: `failform_inbox_${name}`,
      help,
      registers,
      // The other figures matter most when the database is down.
      async collect(): Promise<void> {
        this.set(await measure().catch(() => Number.NaN));
      },
    });
  const rows = db.fn.countAll<number>().as("rows");
  gauge("backlog", "Reports that wait for the database.", async () => backlog.size);
  gauge("open_causes", "Causes that are not resolved.", async () => {
    const open = db
      .selectFrom("inbox_causes")
      .select(rows)
      .where("resolved_at", "is", null)
      .where("head", "is", null);
    return (await open.executeTakeFirstOrThrow()).rows;
  });
  gauge("pending_webhooks", "Webhook calls that are still to be made.", async () => {
    return (await db.selectFrom("inbox_notices").select(rows).executeTakeFirstOrThrow()).rows;
  });

  const read = (): Promise<unknown> => db.selectFrom("inbox_causes").select("fingerprint").limit(1).execute();
  const trouble = (): Promise<string | undefined> => read().then(() => upgrade.status ?? writes.trouble());
  gauge("writable", "1 if reports can be stored, and 0 if not.", () =>
    trouble()
      .then((why) => (why ? 0 : 1))
      .catch(() => 0),
  );
  new Counter({
    name: "failform_inbox_failed_writes_total",
    help: "Commits of reports that the database could not make.",
    registers,
    collect(): void {
      this.reset();
      this.inc(writes.failures);
    },
  });

  app.get("/healthz", async (_request, reply) => {
    const why = await trouble();
    return why ? askToRetry(reply, why) : { status: "ok" };
  });
  // On a full disk the inbox must stay in reach: its page says what is wrong, and shows what it has.
  app.get("/readyz", () => read().then(() => ({ status: "ok" })));
  app.get("/metrics", async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );

  const count: Count = (outcomes) => {
    for (const [outcome, amount] of Object.entries(outcomes)) reports.inc({ outcome }, amount);
  };
  count({ accepted: 0, duplicate: 0, rejected: 0 });
  return count;
}
