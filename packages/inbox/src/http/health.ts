import type { FastifyInstance } from "fastify";
import { sql } from "kysely";
import { Counter, Gauge, Registry } from "prom-client";
import type { Backlog } from "../ingest/backlog.js";
import type { Reading } from "../ingest/request-reader.js";
import { type Item, isEvent, isReport } from "../store/arrival.js";
import { failuresIn } from "../store/counts.js";
import type { Store } from "../store/tables.js";
import type { WriteHealth } from "../store/write-health.js";
import type { Upgrade } from "../upgrade/upgrade.js";
import { refuse } from "./problem.js";

/** Counts one request. `fresh` are those of its items that were no repeats. */
export type Count = (protocol: string, reading: Reading, fresh: Item[]) => void;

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
  const events = new Counter({
    name: "failform_inbox_events_total",
    help: "Recoveries and changes received, by outcome.",
    labelNames: ["outcome", "kind"],
    registers,
  });
  const skips = new Counter({
    name: "failform_inbox_skipped_total",
    help: "Items that were accepted and not stored, as they tell of no failure.",
    labelNames: ["protocol", "kind"],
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
  gauge("pending_webhooks", "Calls that are still to be made, to any destination.", async () => {
    const waiting = sql<number>`(select count(*) from inbox_untold) + (select count(*) from inbox_calls)`;
    return (await db.selectNoFrom(waiting.as("rows")).executeTakeFirstOrThrow()).rows;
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
    return why ? refuse(reply, 503, why) : { status: "ok" };
  });
  // On a full disk the inbox must stay in reach: its page says what is wrong, and shows what it has.
  app.get("/readyz", () => read().then(() => ({ status: "ok" })));
  app.get("/metrics", async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );

  const count: Count = (protocol, { arrivals: items, rejections: rejected, skipped }, fresh) => {
    for (const [kind, amount] of skipped) skips.inc({ protocol, kind }, amount);
    const failures = (among: Item[]): number => failuresIn(among.filter(isReport).map(({ row }) => row));
    const accepted = failures(fresh);
    for (const [outcome, amount] of Object.entries({
      accepted,
      duplicate: failures(items) - accepted,
      rejected,
    }))
      reports.inc({ outcome }, amount);
    const repeats = new Set(items.filter(isEvent));
    for (const event of fresh.filter(isEvent)) {
      repeats.delete(event);
      events.inc({ outcome: "accepted", kind: event.kind });
    }
    for (const { kind } of repeats) events.inc({ outcome: "duplicate", kind });
  };
  for (const outcome of ["accepted", "duplicate", "rejected"]) reports.inc({ outcome }, 0);
  for (const kind of ["recovery", "change"])
    for (const outcome of ["accepted", "duplicate"]) events.inc({ outcome, kind }, 0);
  return count;
}
