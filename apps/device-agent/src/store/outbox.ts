import { existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Failure } from "@failform/error-envelope";
import { makeFolderSync } from "@failform/runtime/make-folder";
import { z } from "zod";
import { jobId } from "../input/job.js";
import { readStored, removeStored, writeStored } from "./stored-file.js";

/** One request that the server has not yet taken. A stored format. */
const messageSchema = z.object({
  version: z.literal(1),
  jobId,
  kind: z.enum([
    "job_state",
    "result",
    "output",
    "serial",
    "events",
    "last_events",
    "provision_log",
    "artifacts",
  ]),
  /** For artifacts: `file`, an archive in the outbox, or `base64`, a small one. */
  body: z.record(z.string(), z.unknown()),
});

export type Message = z.infer<typeof messageSchema>;

const MAX_LOG_IN_MEMORY = 2 ** 24;

/** A queue on disk, one numbered file a message. What a full disk refuses waits in memory. */
export class Outbox {
  onAdd = (): void => {};
  private first = 0;
  private next = 0;
  private readonly unsaved = new Map<number, Message>();

  constructor(
    readonly folder: string,
    private readonly onProblem: (problem: Failure) => void,
  ) {
    makeFolderSync(folder, 0o700);
    const numbers = readdirSync(folder)
      .flatMap((name) => (/^\d+\.json$/.test(name) ? [Number.parseInt(name, 10)] : []))
      .sort((a, b) => a - b);
    this.first = numbers[0] ?? 0;
    this.next = (numbers.at(-1) ?? -1) + 1;
  }

  get size(): number {
    return this.next - this.first;
  }

  /** False when a log fragment found room neither on disk nor in memory. Nothing else is ever refused. */
  add(jobId: string, kind: Message["kind"], body: Message["body"]): boolean {
    const message: Message = { version: 1, jobId, kind, body };
    const problem = writeStored(this.pathOf(this.next), message, kind === "result" || kind === "artifacts");
    if (problem) {
      this.onProblem(problem);
      if (logLength(message) > 0 && this.logInMemory() > MAX_LOG_IN_MEMORY) return false;
      this.unsaved.set(this.next, message);
    }
    this.next++;
    this.onAdd();
    return true;
  }

  /** The oldest message. */
  peek(): Message | undefined {
    for (; this.size > 0; this.first++) {
      const message =
        this.unsaved.get(this.first) ?? readStored(this.pathOf(this.first), messageSchema, this.onProblem);
      if (message) return message;
    }
    return undefined;
  }

  /** Forgets the oldest message, which is `message`, once the server has it. */
  remove(message: Message): void {
    removeStored(this.pathOf(this.first));
    const archive = this.archiveOf(message);
    if (archive) removeStored(archive);
    this.unsaved.delete(this.first++);
  }

  /** Takes the oldest message out of the queue, but leaves it on disk for a person. Gives its path. */
  setAside(message: Message): string | undefined {
    const path = this.pathOf(this.first);
    const kept = join(this.folder, `${message.jobId}-${this.first}.refused`);
    this.unsaved.delete(this.first++);
    if (!existsSync(path)) return this.archiveOf(message);
    renameSync(path, kept);
    return this.archiveOf(message) ?? kept;
  }

  /** Tries again to save what is only in memory. */
  save(): void {
    for (const [number, message] of this.unsaved) {
      if (!writeStored(this.pathOf(number), message, true)) this.unsaved.delete(number);
    }
  }

  archiveOf({ kind, body }: Message): string | undefined {
    return kind === "artifacts" && typeof body.file === "string" ? join(this.folder, body.file) : undefined;
  }

  private logInMemory(): number {
    return [...this.unsaved.values()].reduce((sum, message) => sum + logLength(message), 0);
  }

  private pathOf(number: number): string {
    return join(this.folder, `${String(number).padStart(10, "0")}.json`);
  }
}

function logLength({ body }: Message): number {
  return typeof body.log_data === "string" ? body.log_data.length : 0;
}
