import type { LogType } from "../job/context.js";
import type { Phase } from "../phases.js";

// Even when escaped as JSON, this stays under the 1 MB that proxies often allow.
const FULL_LENGTH = 2 ** 16;
const WAIT_MS = 250;

/** Gathers output into pieces that are worth a request each. */
export class Fragments {
  private pending?: { type: LogType; phase: Phase; text: string; timer: NodeJS.Timeout };
  private dropped = 0;

  /** `send` gives false when there is no room for the piece. */
  constructor(private readonly send: (type: LogType, phase: Phase, text: string) => boolean) {}

  add(type: LogType, phase: Phase, text: string): void {
    if (this.pending?.type !== type || this.pending.phase !== phase) this.flush();
    this.pending ??= { type, phase, text: "", timer: setTimeout(() => this.flush(), WAIT_MS) };
    this.pending.text += text;
    if (this.pending.text.length >= FULL_LENGTH) this.flush();
  }

  flush(): void {
    if (!this.pending) return;
    const { type, phase, text, timer } = this.pending;
    this.pending = undefined;
    clearTimeout(timer);
    const gap =
      this.dropped > 0 ? `\n[${this.dropped} characters are missing: the agent's disk was full]\n` : "";
    this.dropped = this.send(type, phase, gap + text) ? 0 : this.dropped + text.length;
  }
}
