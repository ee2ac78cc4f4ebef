import { EventEmitter, once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { backoffMs } from "@failform/runtime/backoff";
import { pause } from "@failform/runtime/timers";
import { z } from "zod";
import { failures } from "../failures/table.js";
import { statusOf } from "../server/connection.js";
import { formRequest, type Request } from "../server/http.js";
import { readJobState } from "../server/job-state.js";
import type { Message } from "../store/outbox.js";
import type { Agent } from "./agent.js";

/**
 * How often a message may fail, while the server is otherwise well, before the queue moves past it.
 * The server answers for a job's webhook, and each list of events repeats the ones before.
 */
const MAX_REFUSALS: Record<Message["kind"], number> = {
  events: 1,
  last_events: 6,
  job_state: 6,
  artifacts: 15,
  output: 60,
  serial: 60,
  provision_log: 60,
  result: 60,
};

const UPLOAD_TIMEOUT_MS = 4 * 3_600_000;

/** Sends the outbox's messages in order, in the background, for as long as the agent runs. */
export class OutboxSender {
  private readonly events = new EventEmitter();

  constructor(
    private readonly agent: Agent,
    private readonly signal: AbortSignal,
  ) {
    agent.outbox.onAdd = () => this.events.emit("added");
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      const message = this.agent.outbox.peek();
      if (message) await this.sendWithRetries(message);
      else {
        this.events.emit("idle");
        await once(this.events, "added", { signal: this.signal }).catch(() => {});
      }
    }
  }

  /** Waits until everything is sent, or the server is found to be down. */
  async idle(signal: AbortSignal): Promise<void> {
    if (this.agent.outbox.size > 0) await once(this.events, "idle", { signal }).catch(() => {});
  }

  private async sendWithRetries(message: Message): Promise<void> {
    const { outbox, log, checkMs } = this.agent;
    for (let attempt = 1, refusals = 0; !this.signal.aborted; attempt++) {
      try {
        await this.deliver(message);
        log.cleared("delivery");
        return outbox.remove(message);
      } catch (error) {
        if (this.signal.aborted) return;
        const limit = await this.maxRefusals(message, error);
        if (limit === "down") {
          log.problem("delivery", error);
          this.events.emit("idle");
        } else if (++refusals >= limit) return this.giveUp(message, error);
      }
      outbox.save();
      await pause(backoffMs(attempt, { firstMs: 100, longestMs: checkMs }), this.signal);
    }
  }

  private async deliver(message: Message): Promise<void> {
    const { signal } = this;
    const { server, config, outbox } = this.agent;
    const { jobId, kind, body } = message;
    switch (kind) {
      case "job_state":
        // Checked as late as can be, since the post would overwrite a cancellation.
        if ((await readJobState(server, jobId, signal)) === "cancelled") return;
        return server.post(`/result/${jobId}`, body, signal);
      case "result":
        return server.post(`/result/${jobId}`, body, signal);
      case "output":
      case "serial":
        return server.post(`/result/${jobId}/log/${kind}`, body, signal);
      case "events":
      case "last_events":
        return server.post(`/job/${jobId}/events`, body, signal);
      case "provision_log":
        return server.post(`/agents/provision_logs/${encodeURIComponent(config.agent_id)}`, body, signal);
      case "artifacts": {
        const form = archiveForm(outbox.archiveOf(message), String(body.base64));
        const request = { ...form, signal, timeoutMs: UPLOAD_TIMEOUT_MS };
        (await server.request(`/result/${jobId}/artifact`, request)).resume();
      }
    }
  }

  /** How often the message may fail in this way. No failure counts while the server is down. */
  private async maxRefusals({ kind }: Message, error: unknown): Promise<number | "down"> {
    const { server, config } = this.agent;
    const status = statusOf(error);
    if (status === 400 || status === 413 || status === 422) return 1;
    const isWebhook = kind === "events" || kind === "last_events";
    // A renewed token will mend these, unless they are the webhook's own answer, which the server relays.
    if ((status === 401 || status === 403) && !isWebhook) return "down";
    try {
      // Not the server's front page, which answers while its database is down.
      await server.get(`/agents/data/${encodeURIComponent(config.agent_id)}`, z.unknown(), this.signal);
    } catch {
      return "down";
    }
    return isWebhook && status === 403 ? 1 : MAX_REFUSALS[kind];
  }

  private giveUp(message: Message, cause: unknown): void {
    const { outbox, log } = this.agent;
    const { kind, jobId } = message;
    if (kind === "events") {
      outbox.remove(message);
      return;
    }
    const what = kind === "last_events" ? "events" : kind.replace("_", " ");
    const words = `the server would not take the ${what} of job ${jobId}`;
    const details = { keptIn: outbox.setAside(message) };
    const failure = failures.error("DeliveryRefused", words, { cause, details });
    log.problem(`${kind} ${jobId}`, failure, jobId);
  }
}

function archiveForm(path: string | undefined, base64: string): Request {
  if (path) return formRequest(statSync(path).size, () => createReadStream(path));
  const bytes = Buffer.from(base64, "base64");
  return formRequest(bytes.length, () => [bytes]);
}
