import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Session } from "@failform/cli-kit";
import { recognise } from "@failform/diagnose";
import { fingerprint, rootCause, summarize, toEnvelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import type { AgentConfig } from "../input/config.js";

const LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"];
const MAX_FILE_BYTES = 10 * 2 ** 20;
const REMIND_MS = 3_600_000;

/** The agent's own log, for the operator: on stderr and in `testflinger-agent.log`. */
export class AgentLog {
  private readonly open = new Map<string, { fingerprint: string; at: number }>();

  constructor(
    private readonly config: AgentConfig,
    private readonly session: Session,
  ) {}

  write(level: "INFO" | "WARNING" | "ERROR", message: string): void {
    const { logging_level, logging_quiet, logging_basedir, agent_id } = this.config;
    if (LEVELS.indexOf(level) < LEVELS.indexOf(logging_level.toUpperCase().replace(/^WARN$/, "WARNING")))
      return;
    const line = sanitize(`${new Date().toISOString()} ${agent_id} ${level}: ${message}`);
    if (!logging_quiet) this.session.log(line);
    const path = join(logging_basedir, "testflinger-agent.log");
    try {
      appendFileSync(path, `${line}\n`);
      if (statSync(path).size > MAX_FILE_BYTES) renameSync(path, `${path}.1`);
    } catch {
      if (logging_quiet) this.session.log(line);
    }
  }

  /** Logs and reports a failure of the agent's own. While it lasts, it is repeated only once an hour. */
  problem(topic: string, thrown: unknown, subject = this.config.agent_id): void {
    const now = Date.now();
    for (const [key, { at }] of this.open) if (now - at > REMIND_MS) this.open.delete(key);
    const said = toEnvelope(thrown, { phase: "serve", stack: false });
    const failure = recognise(said);
    const identity = fingerprint(failure);
    if (this.open.get(topic)?.fingerprint === identity) return;
    this.open.set(topic, { fingerprint: identity, at: now });
    const hint = failure.hint ?? rootCause(failure).hint;
    const kept = failure.details?.keptIn;
    // One line has room for one root, and the server's own answer says more than our wording of it.
    const parts = [summarize(said, 600), hint, kept && `kept in ${kept}`];
    this.write("ERROR", parts.filter(Boolean).join("; "));
    void this.session.report(failure, { subject });
  }

  cleared(topic: string): void {
    if (this.open.delete(topic)) this.write("INFO", `${topic} works again`);
  }
}
