import { z } from "zod";
import type { AgentConfig } from "../input/config.js";
import { type Connection, statusOf } from "../server/connection.js";
import { readStored, writeStored } from "../store/stored-file.js";
import type { AgentLog } from "./agent-log.js";

/** A stored format: a device that was taken out of service stays out when its agent restarts. */
const storedSchema = z.object({
  version: z.literal(1),
  /** `shown` says that the server has it, so that any other state there is a person's decision. */
  hold: z
    .object({ state: z.enum(["offline", "maintenance"]), comment: z.string(), shown: z.boolean() })
    .nullable(),
  failuresInARow: z.int(),
});

const agentSchema = z.object({
  state: z.string().nullish(),
  comment: z.string().nullish(),
  job_id: z.string().nullish(),
  restricted_to: z.record(z.string(), z.array(z.unknown()).nullable()).nullish(),
});

const DAY_MS = 86_400_000;

type Readiness = { take: string[] } | "held" | "restart";

/** The agent's state on the server, where a person's request and the running phase share one field. */
export class Availability {
  /** Whether the server may still show a job that has ended. */
  showsJob = false;
  private readonly stored: z.infer<typeof storedSchema>;
  private restartComment?: string;
  private introducedAt?: number;

  /** False at first, when what the server says is left from the last process, such as by a restart. */
  private heedsServer: boolean;

  constructor(
    private readonly config: AgentConfig,
    private readonly server: Connection,
    private readonly log: AgentLog,
    private readonly file: string,
  ) {
    const stored = readStored(file, storedSchema, (problem) => log.problem("storage", problem));
    this.stored = stored ?? { version: 1, hold: null, failuresInARow: 0 };
    this.heedsServer = this.stored.hold !== null;
  }

  requestRestart(comment: string): void {
    this.restartComment ??= comment;
  }

  /** A hold wins over a restart, which would put the device back in service. */
  get mayRestart(): boolean {
    return this.restartComment !== undefined && this.stored.hold === null;
  }

  /** Between jobs: brings the server up to date, and says what the agent may do. */
  async settle(signal: AbortSignal): Promise<Readiness> {
    const seen = await this.observe(signal);
    const { hold } = this.stored;
    const { state, comment } = hold ?? { state: "waiting", comment: "" };
    if (this.showsJob || seen?.job_id) await this.post({ job_id: "" }, signal);
    this.showsJob = false;
    if (this.mayRestart) {
      await this.post({ state: "offline", comment: this.restartComment }, signal);
      return "restart";
    }
    const isDue = !seen || this.introducedAt === undefined || Date.now() - this.introducedAt > DAY_MS;
    if (isDue || seen.state !== state || hold?.shown === false) await this.post({ state, comment }, signal);
    this.heedsServer = true;
    if (hold && !hold.shown) this.update({ hold: { ...hold, shown: true } });
    if (isDue) await this.introduce(signal);
    // The server knows which queues are restricted only once it has the agent's.
    const latest = isDue ? await this.observe(signal) : seen;
    if (this.stored.hold || this.restartComment !== undefined) return "held";
    const restricted = Object.entries(latest?.restricted_to ?? {}).filter(([, owners]) => owners?.length);
    return { take: restricted.length > 0 ? restricted.map(([queue]) => queue) : this.config.job_queues };
  }

  /** Shows a job's progress, after noting any request that this overwrites. Never rejects. */
  async announce(fields: { state: string } | { job_id: string }, signal: AbortSignal): Promise<void> {
    this.showsJob = true;
    try {
      await this.observe(signal);
      const { hold } = this.stored;
      if (hold && "state" in fields) this.update({ hold: { ...hold, shown: false } });
      await this.post("state" in fields ? { ...fields, comment: hold?.comment ?? "" } : fields, signal);
    } catch (error) {
      if (!signal.aborted) this.log.problem("polling", error);
    }
  }

  /** Counts a job towards `offline_after_failures`, and gives the length of the run. */
  countJob(isLabsFault: boolean): number {
    this.heedsServer = true;
    this.update({ failuresInARow: isLabsFault ? this.stored.failuresInARow + 1 : 0 });
    return this.stored.failuresInARow;
  }

  /** Stored first, so that it holds even if the server hears of it only later. */
  async takeOffline(comment: string, signal: AbortSignal): Promise<void> {
    const hold = { state: "offline" as const, comment, shown: false };
    this.log.write("ERROR", comment);
    this.update({ hold, failuresInARow: 0 });
    await this.post({ state: hold.state, comment }, signal).then(
      () => this.update({ hold: { ...hold, shown: true } }),
      (error: unknown) => this.log.problem("polling", error),
    );
  }

  /** Has the next `settle` register afresh, which also renews the server's cookie. */
  forgetRegistration(): void {
    this.introducedAt = undefined;
  }

  private async observe(signal: AbortSignal): Promise<z.infer<typeof agentSchema> | undefined> {
    const seen = await this.server.get(this.path, agentSchema, signal).catch((error: unknown) => {
      if (statusOf(error) !== 404) throw error;
      return undefined;
    });
    if (!seen || !this.heedsServer) return seen;
    const { hold } = this.stored;
    const [state, comment] = [seen.state, seen.comment ?? ""];
    if (state === "restart") this.requestRestart(comment || "Restarting, as requested");
    if (hold?.state === "offline" && !hold.shown) return seen;
    if (state === "offline" || state === "maintenance") {
      if (hold?.state !== state) this.log.write("WARNING", `${state} was requested: taking no new jobs`);
      this.update({ hold: { state, comment, shown: true } });
    } else if (hold?.shown) {
      this.log.write("INFO", "back in service");
      this.update({ hold: null });
    }
    return seen;
  }

  private async introduce(signal: AbortSignal): Promise<void> {
    const { job_queues: queues, location = "", provision_type = "", identifier } = this.config;
    await this.post({ queues, location, provision_type, identifier }, signal);
    const advertised = { queues: this.config.advertised_queues, images: this.config.advertised_images };
    for (const [kind, map] of Object.entries(advertised)) {
      if (!map) continue;
      await this.server.post(`/agents/${kind}`, map, signal).catch((error: unknown) => {
        // The agent can work without being advertised.
        if (![400, 422].includes(statusOf(error) ?? 0)) throw error;
        this.log.problem(`advertising ${kind}`, error);
      });
    }
    this.introducedAt = Date.now();
  }

  private update(change: Partial<z.infer<typeof storedSchema>>): void {
    const before = JSON.stringify(this.stored);
    if (JSON.stringify(Object.assign(this.stored, change)) === before) return;
    const problem = writeStored(this.file, this.stored, true);
    if (problem) this.log.problem("storage", problem);
  }

  private post(fields: Record<string, unknown>, signal: AbortSignal): Promise<void> {
    return this.server.post(this.path, fields, signal);
  }

  private get path(): string {
    return `/agents/data/${encodeURIComponent(this.config.agent_id)}`;
  }
}
