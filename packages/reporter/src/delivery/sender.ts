import { type Envelope, Failure, summarize, toEnvelope } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { Destination, Outcome } from "../destinations/destination.js";
import { parseReport } from "../report.js";
import { isRefused } from "../spool/folder.js";
import type { Queue } from "../spool/queue.js";
import { reasonOf, reports } from "./warnings.js";

interface Loaded {
  name: string;
  report: Report;
}

const REQUEST_TIMEOUT_MS = 15_000;
const QUIET_MS = 10_000;
const MAX_QUOTE_LENGTH = 1000;

/** Sends one batch at a time from a queue, removes or sets aside what is done with, and keeps the counts. */
export class Sender {
  delivered = 0;
  dropped = 0;
  /** Those that were refused for the first time. */
  setAside = 0;
  /** The last reason given for refusing a report. */
  refusal: Envelope | null = null;
  private readonly warnedAt = { drop: -Infinity, refusal: -Infinity };
  private remark?: string;

  constructor(
    private readonly destination: Destination,
    private readonly queue: Queue,
    private readonly warn: (message: string) => void,
  ) {}

  /** Never rejects. `refused` comes back only for several reports, which may yet be taken singly. */
  async send(names: string[], stop: AbortSignal): Promise<Outcome> {
    const batch = await this.load(names).catch((error) => toEnvelope(error, { stack: false }));
    if (!Array.isArray(batch)) return { kind: "choked", error: batch };
    if (batch.length === 0) return { kind: "delivered" };

    const outcome = await this.request(batch, stop);
    if (outcome.kind === "delivered") await this.settle(batch, outcome);
    else {
      const error = this.mask(outcome.error);
      // What was set aside is only ever sent on request, which no protocol forbids.
      const isFinal = outcome.final && !names.some(isRefused);
      if (!isFinal && (outcome.kind !== "refused" || batch.length > 1)) return { ...outcome, error };
      await this.keepRefused(batch, error);
    }
    return { kind: "delivered", waitMs: outcome.waitMs };
  }

  /** Every drop is counted. */
  drop(count: number, why: string): void {
    this.dropped += count;
    const total = this.dropped > count ? ` (${this.dropped} so far)` : "";
    this.warnSeldom("drop", `dropped ${reports(count)} for ${this.destination.url}${total}: ${why}`);
  }

  private async settle(batch: Loaded[], outcome: Outcome & { kind: "delivered" }): Promise<void> {
    const { rejected, discarded, remark } = outcome;
    const refused = batch.filter((_, index) => rejected?.indexes.includes(index));
    const taken = batch.filter((loaded) => !refused.includes(loaded));
    const lost = Math.min(discarded?.count ?? 0, taken.length);
    this.delivered += taken.length - lost;
    await Promise.all(taken.map(({ name }) => this.queue.remove(name)));
    if (rejected) await this.keepRefused(refused, this.mask(rejected.error));
    if (discarded) this.drop(lost, `the destination discarded that many: ${this.quote(discarded.reason)}`);
    if (remark && remark !== this.remark) {
      this.remark = remark;
      this.warn(`${this.destination.url} took the reports, with a warning: ${this.quote(remark)}`);
    }
  }

  private async keepRefused(batch: Loaded[], error: Envelope): Promise<void> {
    this.refusal = error;
    const kept = await Promise.all(batch.map(({ name }) => this.queue.setAside(name)));
    const why = ({ report }: Loaded): string =>
      `${reasonOf(error)}. The report said: ${summarize(report.data)}`;
    const lost = batch.filter((_, index) => !kept[index]);
    if (lost[0]) this.drop(lost.length, `the spool cannot hold it, and ${why(lost[0])}`);

    const fresh = batch.filter(({ name }, index) => kept[index] && !isRefused(name));
    if (!fresh[0]) return;
    this.setAside += fresh.length;
    const total = this.setAside > fresh.length ? ` (${this.setAside} so far)` : "";
    this.warnSeldom(
      "refusal",
      `${this.destination.url} refused ${reports(fresh.length)}${total}, set aside for \`failform flush\`: ${why(fresh[0])}`,
    );
  }

  /** In a flood, a warning now and then gives the running total. */
  private warnSeldom(kind: "drop" | "refusal", message: string): void {
    if (performance.now() - this.warnedAt[kind] < QUIET_MS) return;
    this.warnedAt[kind] = performance.now();
    this.warn(message);
  }

  private async load(names: string[]): Promise<Loaded[]> {
    const batch: Loaded[] = [];
    for (const name of names) {
      const json = await this.queue.read(name);
      const report = parseReport(json ?? "");
      if (report) batch.push({ name, report });
      else if (json !== undefined) {
        this.drop(1, `its spool file ${name} is damaged`);
        await this.queue.remove(name);
      }
    }
    return batch;
  }

  private async request(batch: Loaded[], stop: AbortSignal): Promise<Outcome> {
    // Not AbortSignal.any: on Node.js 20 it leaks, and can lose a timeout to the garbage collector.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, REQUEST_TIMEOUT_MS).unref();
    stop.addEventListener("abort", abort);
    if (stop.aborted) abort();
    const sending = batch.map(({ report }) => report);
    const outcome = await this.destination.send(sending, request.signal).catch((thrown): Outcome => {
      const error = request.signal.aborted ? new Failure("DeliveryTimeout", "no answer in time") : thrown;
      return { kind: "unavailable", error: toEnvelope(error, { stack: false }) };
    });
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
    return outcome;
  }

  private mask(error: Envelope): Envelope {
    const { secrets } = this.destination;
    // The words of a failed connection are Node's, and hold no more of the URL than its host.
    const message = error.name === "DeliveryRefused" ? this.quote(error.message) : error.message;
    return toEnvelope({ ...error, message }, { secrets });
  }

  /** A destination may repeat the path or the credential that it did not like. A cut could bare half of one. */
  private quote(text: string): string {
    const { secrets, privateParts } = this.destination;
    return shorten(sanitize(text, [...secrets, ...privateParts]), MAX_QUOTE_LENGTH);
  }
}
