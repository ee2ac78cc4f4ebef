import { openDatabase } from "@failform/database";
import { summarize, toEnvelope } from "@failform/error-envelope";
import { pause } from "@failform/runtime/timers";
import { limitUploads } from "@failform/runtime/uploads";
import type { FastifyInstance } from "fastify";
import { startBackground } from "./background.js";
import { pageUrlOf } from "./calls/page-url.js";
import { Access, type Guard, type Role } from "./http/access.js";
import { serveCauses } from "./http/causes.js";
import { serveHealth } from "./http/health.js";
import { Intake } from "./http/intake.js";
import { servePage } from "./http/page.js";
import { answerErrors, refuse } from "./http/problem.js";
import { serveProtocols } from "./http/protocols.js";
import { serveReading } from "./http/reading.js";
import { serveSending } from "./http/sending.js";
import { Backlog } from "./ingest/backlog.js";
import { RequestReader } from "./ingest/request-reader.js";
import { checkOptions, type InboxOptions } from "./options.js";
import { Routing } from "./routes/routing.js";
import type { Desk } from "./status/desk.js";
import { saveItems } from "./status/save.js";
import { migrations } from "./store/migrations.js";
import type { Tables } from "./store/tables.js";
import { WriteHealth } from "./store/write-health.js";
import { Upgrade } from "./upgrade/upgrade.js";

const DAY_MS = 86_400_000;
// Well within the time that Fastify allows a plugin.
const UPGRADE_WAIT_MS = 3000;
// An hourly job that keeps failing is one outage.
const QUIET_MS = 90 * 60_000;

/**
 * The inbox as a Fastify plugin: its API, its page and its health routes. A bad setting fails the registration.
 *
 * @example
 * await app.register(inbox, { prefix: "/failures", database: "sqlite:inbox.db" });
 */
export async function inbox(app: FastifyInstance, options: InboxOptions): Promise<void> {
  checkOptions(options);
  const { tokens, rules, origins = [], retentionMs = 30 * DAY_MS, maxBacklog = 10_000 } = options;
  const { publicUrl, quietMs = QUIET_MS, resolveAfterMs = 7 * DAY_MS } = options;
  const warn = options.onWarning ?? ((message: string): void => app.log.warn("%s", message));
  const warnOf =
    (what: string) =>
    (error: unknown): void =>
      warn(`${what}: ${summarize(toEnvelope(error))}`);
  const routing = new Routing({ ...options, onWarning: warn });
  const store = await openDatabase<Tables>({ url: options.database, app: "inbox", migrations });

  const desk: Desk = { ...store, routing, quietMs, pageUrl: () => pageUrlOf(app, publicUrl) };
  const writes = new WriteHealth(store);
  const backlog = new Backlog((items) => writes.watch(items, saveItems(desk, items)), maxBacklog);
  const closing = new AbortController();
  const { signal } = closing;
  const upgrade = new Upgrade(store, rules, signal, warn);
  const opened = upgrade.ended.then(() => (signal.aborted ? undefined : options.onOpen?.()));
  const loops = startBackground(desk, {
    retentionMs,
    resolveAfterMs,
    upgraded: upgrade.ended,
    signal,
    warn,
    warnOf,
  });
  app.addHook("onClose", async () => {
    closing.abort();
    await Promise.all([backlog.drained(), opened, ...loops]);
    await store.close();
  });

  // curl calls JSON a form unless told otherwise, so every body is taken as text and parsed here.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  app.addHook("preParsing", limitUploads());
  app.addHook("onRequest", (_request, reply, done) => {
    reply.headers({ "x-content-type-options": "nosniff", "cache-control": "no-store" });
    done();
  });
  answerErrors(app, warnOf("cannot answer a request"));

  const whenOpen: Guard = async (_request, reply) =>
    upgrade.status ? refuse(reply, 503, upgrade.status, { progress: upgrade.share }) : undefined;
  const access = new Access(tokens);
  const guardOpen = (role: Role): Guard[] => [access.guard(role), whenOpen];
  const count = serveHealth(app, store, backlog, writes, upgrade);
  const intake = new Intake(new RequestReader(access.secrets, rules), backlog, count);
  serveSending(app, intake, guardOpen("send"));
  serveProtocols(app, { intake, access, whenOpen, origins, rules });
  serveReading(app, store, guardOpen("read"));
  serveCauses(app, desk, access, guardOpen("read"));
  servePage(app);

  // All but a large database are done by then, and take requests from the start.
  const waiting = new AbortController();
  await Promise.race([opened, pause(UPGRADE_WAIT_MS, waiting.signal)]).finally(() => waiting.abort());
}
