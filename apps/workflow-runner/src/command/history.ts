import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { InputError } from "@failform/cli-kit";
import { Failure, toEnvelope } from "@failform/error-envelope";
import type { WorkflowEvent } from "../engine/events.js";

/** `--history`. Each event is written at once, so that the file is whole even after `kill -9`. */
export class History {
  private readonly descriptor: number;
  private problem: unknown;

  constructor(
    private readonly path: string,
    sources: string[],
  ) {
    if (sources.some((file) => isSameFile(file, path)))
      throw new InputError(`--history would overwrite ${path}, which this run reads`);
    try {
      // It holds every state's data.
      this.descriptor = openSync(path, "w", 0o600);
    } catch (error) {
      throw new InputError(`cannot write the history to ${path}`, {
        cause: toEnvelope(error, { stack: false }),
      });
    }
  }

  write(event: WorkflowEvent): void {
    try {
      if (!this.problem) writeFileSync(this.descriptor, `${JSON.stringify(event)}\n`);
    } catch (error) {
      this.problem = error;
    }
  }

  /** A write that failed did not stop the work, and is thrown now. */
  close(): void {
    closeSync(this.descriptor);
    if (!this.problem) return;
    const options = { phase: "history", fault: "infrastructure", cause: this.problem };
    throw new Failure("HistoryIncomplete", `not every event could be written to ${this.path}`, options);
  }
}

function isSameFile(one: string, other: string): boolean {
  try {
    const [a, b] = [statSync(one), statSync(other)];
    return a.isFile() && a.dev === b.dev && a.ino === b.ino;
  } catch {
    return false;
  }
}
