import type { Rule } from "@failform/diagnose";
import { summarize, toEnvelope } from "@failform/error-envelope";
import { pause } from "@failform/runtime/timers";
import type { Store } from "../store/tables.js";
import { regroup } from "./regroup.js";

const RETRY_MS = 5000;
const FIRST_TELL_MS = 1000;
const TELL_EVERY_MS = 10_000;

/** The work on stored reports that must be done before the inbox takes requests. It outlasts an outage. */
export class Upgrade {
  /** Settles when it is done, or given up for the inbox's closing. */
  readonly ended: Promise<void>;
  /** How much of it is done, from 0 to 1. Undefined once it has ended well. */
  share: number | undefined = 0;
  private tellAt = performance.now() + FIRST_TELL_MS;

  constructor(
    store: Store,
    rules: readonly Rule[] | undefined,
    signal: AbortSignal,
    private readonly warn: (message: string) => void,
  ) {
    this.ended = this.run(() => regroup(store, rules, signal, (share) => this.note(share)), signal);
  }

  /** How far it is, until it is done. */
  get status(): string | undefined {
    if (this.share === undefined) return undefined;
    return `the inbox is regrouping its reports after an upgrade, and is ${Math.floor(this.share * 100)}% done`;
  }

  private async run(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
    while (this.status && !signal.aborted) {
      try {
        await work();
        this.share = undefined;
      } catch (error) {
        if (signal.aborted) return;
        this.warn(`cannot regroup the stored reports, and will try again: ${summarize(toEnvelope(error))}`);
        await pause(RETRY_MS, signal);
      }
    }
  }

  private note(share: number): void {
    this.share = share;
    if (performance.now() < this.tellAt) return;
    this.tellAt = performance.now() + TELL_EVERY_MS;
    this.warn(`${this.status}`);
  }
}
