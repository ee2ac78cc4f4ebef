import { Failure, summarize, toEnvelope } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import type { Destination, Outcome } from "../destinations/destination.js";
import { field, parseJson } from "../json.js";
import type { Queue } from "../spool/queue.js";
import { reasonOf, reports } from "./warnings.js";

const REQUEST_TIMEOUT_MS = 15_000;
const QUIET_MS = 10_000;

/** Sends one batch at a time from a queue, removes what is done with, and keeps the counts. */
export class Sender {
  delivered = 0;
  dropped = 0;
  private warnedAt = -Infinity;

  constructor(
    private readonly destination: Destination,
    private readonly queue: Queue,
    private readonly warn: (message: string) => void,
  ) {}

  /** Never rejects. `refused` comes back only for several reports, which may yet be taken singly. */
  async send(names: string[], stop: AbortSignal): Promise<Outcome> {
    const batch = await this.load(names).catch((error) => toEnvelope(error, { stack: false }));
    if (!Array.isArray(batch)) return { kind: "choked", error: batch };
    const [first] = batch;
    if (!first) return { kind: "delivered" };

    const outcome = await this.request(batch, stop);
    if (outcome.kind === "delivered") {
      const refused = Math.min(outcome.refusals?.count ?? 0, batch.length);
      if (outcome.refusals) this.drop(refused, `it was refused: ${outcome.refusals.reason}`);
      this.delivered += batch.length - refused;
    } else if (outcome.kind === "refused" && batch.length === 1) {
      this.drop(1, `${reasonOf(outcome.error)}. The report said: ${summarize(first.data)}`);
    } else return outcome;
    await Promise.all(names.map((name) => this.queue.remove(name)));
    return { kind: "delivered", waitMs: outcome.waitMs };
  }

  /** Every drop is counted. In a flood, a warning now and then gives the running total. */
  drop(count: number, why: string): void {
    this.dropped += count;
    if (performance.now() - this.warnedAt < QUIET_MS) return;
    this.warnedAt = performance.now();
    const total = this.dropped > count ? ` (${this.dropped} so far)` : "";
    this.warn(`dropped ${reports(count)} for ${this.destination.url}${total}: ${why}`);
  }

  private async load(names: string[]): Promise<Report[]> {
    const batch: Report[] = [];
    for (const name of names) {
      const json = await this.queue.read(name);
      const report = parseJson(json ?? "");
      if (isReport(report)) batch.push(report);
      else if (json !== undefined) {
        this.drop(1, `its spool file ${name} is damaged`);
        await this.queue.remove(name);
      }
    }
    return batch;
  }

  private async request(batch: Report[], stop: AbortSignal): Promise<Outcome> {
    // Not AbortSignal.any: on Node.js 20 it leaks, and can lose a timeout to the garbage collector.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, REQUEST_TIMEOUT_MS).unref();
    stop.addEventListener("abort", abort);
    if (stop.aborted) abort();
    const outcome = await this.destination.send(batch, request.signal).catch((thrown): Outcome => {
      const error = request.signal.aborted ? new Failure("DeliveryTimeout", "no answer in time") : thrown;
      return { kind: "unavailable", error: toEnvelope(error, { stack: false }) };
    });
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
    if (outcome.kind === "delivered") return outcome;
    // A destination may quote the credential that it did not like.
    return { ...outcome, error: toEnvelope(outcome.error, { secrets: this.destination.secrets }) };
  }
}

// Enough to tell our own writing from a damaged file, without the cost of loading the schema.
function isReport(value: unknown): value is Report {
  const texts = [
    ...["id", "source", "time"].map((name) => field(value, name)),
    field(field(value, "data"), "message"),
  ];
  return texts.every((text) => typeof text === "string");
}
