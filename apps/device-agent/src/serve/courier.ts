import { EventEmitter, once } from "node:events";
import { createReadStream, statSync } from "node:fs";
import { Failure } from "@failform/error-envelope";
import { z } from "zod";
import { type Connection, statusOf } from "../server/connection.js";
import { type Body, formBody } from "../server/http.js";
import { readJobState } from "../server/job-state.js";
import type { Message, Outbox } from "../store/outbox.js";
import { systemClock } from "../time/attempts.js";
import type { Journal } from "./journal.js";

/**
 * How often a message may fail, while the server is otherwise well, before the queue moves past it.
 * The server answers for a job's webhook, and each list of events repeats the ones before.
 */
const PATIENCE: Record<Message["kind"], number> = {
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

export interface Route {
  outbox: Outbox;
  server: Connection;
  journal: Journal;
  agentId: string;
  longestPauseMs: number;
}

/** Sends the outbox's messages in order, in the background, for as long as the agent runs. */
export class Courier {
  private readonly news = new EventEmitter();

  constructor(
    private readonly route: Route,
    private readonly signal: AbortSignal,
  ) {
    route.outbox.onAdd = () => this.news.emit("added");
  }

  async run(): Promise<void> {
    while (!this.signal.aborted) {
      const message = this.route.outbox.peek();
      if (message) await this.see(message);
      else {
        this.news.emit("rest");
        await once(this.news, "added", { signal: this.signal }).catch(() => {});
      }
    }
  }

  /** Waits until everything is sent, or the server is found to be down. */
  async rested(signal: AbortSignal): Promise<void> {
    if (this.route.outbox.size > 0) await once(this.news, "rest", { signal }).catch(() => {});
  }

  /** Sees one message through. */
  private async see(message: Message): Promise<void> {
    const { outbox, journal, longestPauseMs } = this.route;
    for (let attempt = 0, refusals = 0; !this.signal.aborted; attempt++) {
      try {
        await this.deliver(message);
        journal.cleared("delivery");
        return outbox.remove(message);
      } catch (error) {
        if (this.signal.aborted) return;
        const verdict = await this.judge(message, error);
        if (verdict === "hopeless" || (verdict === "refused" && ++refusals >= PATIENCE[message.kind])) {
          return this.giveUp(message, error);
        }
        if (verdict === "down") {
          journal.problem("delivery", error);
          this.news.emit("rest");
        }
      }
      outbox.save();
      await systemClock.sleep(Math.min(100 * 2 ** attempt, longestPauseMs), this.signal);
    }
  }

  private async deliver(message: Message): Promise<void> {
    const { signal, route } = this;
    const { server, agentId, outbox } = route;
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
        return server.post(`/agents/provision_logs/${encodeURIComponent(agentId)}`, body, signal);
      case "artifacts": {
        const form = archiveForm(outbox.archiveOf(message), String(body.base64));
        (
          await server.request(`/result/${jobId}/artifact`, {
            body: form,
            signal,
            timeoutMs: UPLOAD_TIMEOUT_MS,
          })
        ).resume();
      }
    }
  }

  private async judge({ kind }: Message, error: unknown): Promise<"down" | "refused" | "hopeless"> {
    const { server, agentId } = this.route;
    const status = statusOf(error);
    if (status === 400 || status === 413 || status === 422) return "hopeless";
    const isWebhook = kind === "events" || kind === "last_events";
    // A renewed token will mend these, unless they are the webhook's own answer, which the server relays.
    if ((status === 401 || status === 403) && !isWebhook) return "down";
    try {
      // Not the server's front page, which answers while its database is down.
      await server.get(`/agents/data/${encodeURIComponent(agentId)}`, z.unknown(), this.signal);
    } catch {
      return "down";
    }
    return isWebhook && status === 403 ? "hopeless" : "refused";
  }

  private giveUp(message: Message, cause: unknown): void {
    const { outbox, journal } = this.route;
    const { kind, jobId } = message;
    if (kind === "events") {
      outbox.remove(message);
      return;
    }
    const what = kind === "last_events" ? "events" : kind.replace("_", " ");
    const failure = new Failure("DeliveryRefused", `the server would not take the ${what} of job ${jobId}`, {
      cause,
      phase: "results",
      details: { keptIn: outbox.setAside(message) },
    });
    journal.problem(`${kind} ${jobId}`, failure, jobId);
  }
}

function archiveForm(path: string | undefined, base64: string): Body {
  if (path) return formBody(statSync(path).size, () => createReadStream(path));
  const bytes = Buffer.from(base64, "base64");
  return formBody(bytes.length, () => [bytes]);
}
