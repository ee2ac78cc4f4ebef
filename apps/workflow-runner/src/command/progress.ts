import type { Session } from "@failform/cli-kit";
import { summarize } from "@failform/error-envelope";
import type { WorkflowEvent } from "../engine/events.js";
import { floeLine } from "../failures/to-floe.js";
import { StatusRows, stateKey } from "./status-rows.js";

const FRAME_MS = 100;

/** Tells the person what is going on, on stderr: live rows on a terminal, and notable events anywhere. */
export class ProgressDisplay {
  private readonly isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
  private readonly rows = new StatusRows();
  private readonly told = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  private linesDrawn = 0;

  constructor(private readonly session: Session) {}

  /** `label` tells several workflows apart. */
  show(event: WorkflowEvent, label: string): void {
    if (this.isLive && "state" in event) {
      this.rows.note(event, label);
      this.timer ??= setInterval(() => this.draw(), FRAME_MS).unref();
    }
    const line = this.lineFor(event, label);
    if (line === undefined) return;
    this.erase();
    this.session.log(line);
  }

  /** Leaves the rows on the screen as they stand, so that a result can follow them. */
  freeze(): void {
    if (!this.isLive) return;
    this.draw();
    this.linesDrawn = 0;
    this.rows.dropFinished();
  }

  private lineFor(event: WorkflowEvent, label: string): string | undefined {
    const { verbose } = this.session.flags;
    switch (event.type) {
      case "Warning":
        return `warning: ${event.message}`;
      case "Log":
        return event.level !== "DEBUG" || verbose
          ? floeLine(event.level, `[${event.executionId}] ${event.message}`)
          : undefined;
      case "StateRetrying":
        return `${label}${event.path}: retrying in ${Number(event.delaySeconds.toFixed(1))} s after ${summarize(event.error)}`;
      case "StateCaught":
        return `${label}${event.path}: caught ${event.error.name}, going on to ${event.next}`;
      case "TaskWaiting": {
        // Once for a whole Map whose pods all wait for the same thing.
        const gist = event.message.replace(/floe-[a-z\d-]+/g, "");
        if (this.told.get(stateKey(event, label)) === gist) return undefined;
        this.told.set(stateKey(event, label), gist);
        return `${label}${event.path}: waiting: ${event.message}`;
      }
      case "StateEntered":
        return verbose ? `${label}${event.path}: entered` : undefined;
      default:
        return undefined;
    }
  }

  private draw(): void {
    const { columns, rows } = process.stderr;
    const lines = this.rows.render({
      columns: columns || 80,
      rows: (rows || 24) - 2,
      color: this.session.hasColor("stderr"),
    });
    this.erase();
    process.stderr.write(lines.map((line) => `${line}\n`).join(""));
    this.linesDrawn = lines.length;
  }

  private erase(): void {
    if (this.linesDrawn > 0) process.stderr.write(`\x1b[${this.linesDrawn}F\x1b[J`);
    this.linesDrawn = 0;
  }
}
