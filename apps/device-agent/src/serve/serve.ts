import type { Session } from "@failform/cli-kit";
import { listen } from "@failform/cli-kit/server";
import { inPhase } from "@failform/error-envelope";
import { pause } from "@failform/runtime/timers";
import { z } from "zod";
import { agentConfigSchema, readConfig } from "../input/config.js";
import { readRefreshToken, statusOf } from "../server/connection.js";
import { type Agent, openAgent } from "./agent.js";
import { OutboxSender } from "./outbox-sender.js";
import { endLeftoverJob, takeJob } from "./take-job.js";

interface ServeFlags {
  config: string;
  tokenFile: string;
  metrics_port?: number;
  host: string;
}

const LAST_DELIVERY_MS = 10_000;
const jobOrNothing = z.record(z.string(), z.unknown());

/** Takes jobs until the process is told to stop or to restart. */
export async function serve(flags: ServeFlags, restart: AbortSignal, session: Session): Promise<void> {
  const config = await readConfig(flags.config, agentConfigSchema);
  const hasToken = (await readRefreshToken(flags.tokenFile)) !== undefined;
  const agent = await inPhase("start", () => openAgent(config, flags.tokenFile, session));
  const { log, outbox, server, metrics } = agent;
  if (flags.metrics_port !== undefined)
    await listen(metrics.createServer(), { host: flags.host, port: flags.metrics_port }, session);
  if (!hasToken) log.write("WARNING", `there is no ${flags.tokenFile}, so requests carry no token`);
  log.write("INFO", `serving ${config.job_queues.join(", ")} for ${new URL(server.url).origin}`);

  const done = new AbortController();
  const sender = new OutboxSender(agent, done.signal);
  await Promise.race([sender.run(), work(agent, sender, restart)]);
  done.abort();
  outbox.save();
  if (outbox.size > 0)
    log.write("WARNING", `${outbox.size} messages wait in ${outbox.folder} for the next start`);
}

async function work(agent: Agent, sender: OutboxSender, restart: AbortSignal): Promise<void> {
  const { session, config, log, availability } = agent;
  const { signal } = session;
  await endLeftoverJob(agent);
  while (!signal.aborted) {
    await sender.idle(signal);
    if (restart.aborted) availability.requestRestart("Restarting, as SIGUSR1 requested");
    const next = await poll(agent, signal);
    if (next === "restart") {
      log.write("INFO", "exiting, for the supervisor to restart the agent");
      session.exitCode = 1;
      break;
    }
    if (next) await takeJob(agent, next);
    else await pause(config.polling_interval * 1000, signal);
  }
  const limit = AbortSignal.timeout(LAST_DELIVERY_MS);
  await sender.idle(limit);
  // Or the server would go on showing the phase that the stop interrupted.
  if (signal.aborted && availability.showsJob) await availability.settle(limit).catch(() => {});
}

async function poll(
  agent: Agent,
  signal: AbortSignal,
): Promise<Record<string, unknown> | "restart" | undefined> {
  const { availability, server, outbox, log } = agent;
  try {
    const readiness = await availability.settle(signal);
    if (readiness === "restart") return readiness;
    // One job's results go before the next job starts.
    if (readiness === "held" || outbox.size > 0) return void log.cleared("polling");
    const query = new URLSearchParams(readiness.take.map((queue): [string, string] => ["queue", queue]));
    // Not to be aborted: the server may already have given the job away.
    const job = await server.get(`/job?${query}`, jobOrNothing);
    log.cleared("polling");
    return job && Object.keys(job).length > 0 ? job : undefined;
  } catch (error) {
    if (statusOf(error) === 401) availability.forgetRegistration();
    if (!signal.aborted) log.problem("polling", error);
    return availability.mayRestart ? "restart" : undefined;
  }
}
