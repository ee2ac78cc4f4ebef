import { join } from "node:path";
import type { Session } from "@failform/cli-kit";
import { type AgentConfig, serverUrl } from "../input/config.js";
import { Connection } from "../server/connection.js";
import { claimFolders } from "../store/folders.js";
import { Outbox } from "../store/outbox.js";
import { AgentLog } from "./agent-log.js";
import { Availability } from "./availability.js";
import { Metrics } from "./metrics.js";

/** The parts of a serving agent. */
export interface Agent {
  config: AgentConfig;
  session: Session;
  server: Connection;
  outbox: Outbox;
  log: AgentLog;
  metrics: Metrics;
  availability: Availability;
  /** Where the running job's record is kept. */
  recordFile: string;
  /** The pause between looks at a running job's state, and between tries to deliver. */
  checkMs: number;
}

export async function openAgent(config: AgentConfig, tokenFile: string, session: Session): Promise<Agent> {
  const folder = await claimFolders(config);
  const log = new AgentLog(config, session);
  const server = new Connection(serverUrl(config.server_address), tokenFile);
  const outbox = new Outbox(join(folder, "outbox"), (problem) => log.problem("storage", problem));
  return {
    config,
    session,
    server,
    outbox,
    log,
    metrics: new Metrics(config.agent_id, () => outbox.size),
    availability: new Availability(config, server, log, join(folder, "agent.json")),
    recordFile: join(folder, "job.json"),
    checkMs: Math.min(config.polling_interval, 10) * 1000,
  };
}
