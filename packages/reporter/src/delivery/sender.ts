import { type Envelope, Failure, summarize, toEnvelope } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";
import { sanitize, shorten } from "@failform/error-envelope/text";
import type { Destination, Outcome } from "../destinations/destination.js";
import type { Line, Parcel } from "../queue/parcel.js";
import { countOf, parseReport } from "../report.js";
import type { Ledger } from "./ledger.js";
import { reasonOf } from "./warnings.js";

export interface Sent {
  /** `refused` only for several reports, which may yet be taken singly. */
  outcome: Outcome;
  /** How many reports were in the request. */
  size: number;
  /** The parcels that hold them. */
  keys: string[];
}

interface Loaded extends Line {
  parcel: Parcel;
  report: Report;
}

/** The part of a parcel that is in a batch. */
interface Portion {
  parcel: Parcel;
  /** With those that are damaged, which are not among the loaded. */
  lines: number;
  loaded: Loaded[];
  isLast: boolean;
}

const REQUEST_TIMEOUT_MS = 15_000;
// No further file is added to a batch of this length, which keeps it under the 1 MB that nginx takes by default.
const FULL_BATCH_LENGTH = 512 * 1024;
const MAX_QUOTE_LENGTH = 1000;

/** Sends one batch at a time, and removes or sets aside what is done with. */
export class Sender {
  private remark?: string;

  constructor(
    private readonly destination: Destination,
    private readonly ledger: Ledger,
    private readonly warn: (message: string) => void,
  ) {}

  /** Sends at most `size` reports, from the first of these parcels on. Never rejects. */
  async send(parcels: Parcel[], size: number, stop: AbortSignal): Promise<Sent> {
    const portions: Portion[] = [];
    let room = size;
    let length = 0;
    for (const parcel of parcels.slice(0, size)) {
      if (room === 0 || length >= FULL_BATCH_LENGTH) break;
      const portion = await load(parcel, room).catch((error) => toEnvelope(error, { stack: false }));
      if (!("parcel" in portion))
        return { outcome: { kind: "choked", error: portion }, size, keys: [parcel.key] };
      portions.push(portion);
      room -= portion.lines;
      for (const { json } of portion.loaded) length += json.length;
    }
    const batch = portions.flatMap(({ loaded }) => loaded);
    const answer: Outcome = batch.length > 0 ? await this.request(batch, stop) : { kind: "delivered" };
    const outcome = await this.settle(portions, batch, answer);
    const [only] = portions;
    const isSuspect = outcome.kind === "choked" && batch.length === 1 && portions.length === 1;
    const key = isSuspect && only && !only.isLast ? await isolate(only) : undefined;
    return { outcome, size: batch.length, keys: key ? [key] : portions.map(({ parcel }) => parcel.key) };
  }

  private async settle(portions: Portion[], batch: Loaded[], outcome: Outcome): Promise<Outcome> {
    if (outcome.kind !== "delivered") {
      const error = this.mask(outcome.error);
      // What was set aside is only ever sent on request, which no protocol forbids.
      const isFinal = outcome.final && !portions.some(({ parcel }) => parcel.isRefused);
      if (!isFinal && (outcome.kind !== "refused" || batch.length > 1)) return { ...outcome, error };
      return this.finish(portions, batch, error, outcome.waitMs);
    }
    const { rejected, discarded, remark, waitMs } = outcome;
    if (discarded) {
      const lost = Math.min(discarded.count, batch.length);
      this.ledger.delivered -= lost;
      this.ledger.noteDropped(lost, `the destination discarded that many: ${this.quote(discarded.reason)}`);
    }
    if (remark && remark !== this.remark) {
      this.remark = remark;
      this.warn(`${this.destination.url} took the reports, with a warning: ${this.quote(remark)}`);
    }
    const refused = batch.filter((_, index) => rejected?.indexes.includes(index));
    return this.finish(portions, refused, rejected && this.mask(rejected.error), waitMs);
  }

  /** A refused report that cannot be set aside stays where it is, with those behind it in its file. */
  private async finish(
    portions: Portion[],
    refused: Loaded[],
    error?: Envelope,
    waitMs?: number,
  ): Promise<Outcome> {
    const stuck = error ? await this.setAside(refused, error) : [];
    const done = portions.map((portion) => before(portion, stuck));
    await Promise.all(done.map((portion) => this.advance(portion)));
    this.ledger.delivered += countOf(
      done.flatMap(({ loaded }) => loaded.filter((one) => !refused.includes(one))),
    );
    return error && stuck.length > 0 ? { kind: "choked", error, waitMs } : { kind: "delivered", waitMs };
  }

  /** Resolves to those that must stay in their files. */
  private async setAside(refused: Loaded[], error: Envelope): Promise<Loaded[]> {
    this.ledger.refusal = error;
    const why = ({ report }: Loaded): string =>
      `${reasonOf(error)}. The report said: ${summarize(report.data)}`;
    const stuck: Loaded[] = [];
    const fresh: Loaded[] = [];
    for (const loaded of refused) {
      const { parcel } = loaded;
      if (stuck.some((one) => one.parcel === parcel)) continue;
      const isFresh = !parcel.isRefused;
      if (await parcel.detach(loaded, true)) {
        if (isFresh) fresh.push(loaded);
      } else if (parcel.isInMemory)
        this.ledger.noteDropped(loaded.count, `the spool cannot hold it, and ${why(loaded)}`);
      else stuck.push(loaded);
    }
    if (fresh[0]) this.ledger.noteSetAside(countOf(fresh), why(fresh[0]));
    return stuck;
  }

  private async advance({ parcel, lines, loaded, isLast }: Portion): Promise<void> {
    if (!isLast) return parcel.advance(lines, countOf(loaded));
    const damaged = parcel.count - countOf(loaded);
    if (damaged > 0) this.ledger.noteDropped(damaged, `its spool file ${parcel.key}-… is damaged`);
    await parcel.remove();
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

async function load(parcel: Parcel, most: number): Promise<Portion> {
  const left = await parcel.read();
  const lines = left.slice(0, most);
  const loaded = lines.flatMap((json, index) => {
    const report = parseReport(json);
    return report ? [{ parcel, report, json, index, count: report.count ?? 1 }] : [];
  });
  return { parcel, lines: lines.length, loaded, isLast: left.length <= most };
}

/** The portion up to the first of these reports. */
function before(portion: Portion, reports: Loaded[]): Portion {
  const end = portion.loaded.find((loaded) => reports.includes(loaded))?.index;
  if (end === undefined) return portion;
  return { ...portion, lines: end, loaded: portion.loaded.filter(({ index }) => index < end), isLast: false };
}

/** Takes a report that the destination choked on out of the way of those behind it, and resolves to its key. */
async function isolate({ parcel, lines, loaded }: Portion): Promise<string | undefined> {
  const key = loaded[0] && (await parcel.detach(loaded[0], false));
  if (key) await parcel.advance(lines, countOf(loaded));
  return key;
}
