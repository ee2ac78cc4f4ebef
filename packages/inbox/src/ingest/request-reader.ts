import { setImmediate } from "node:timers/promises";
import type { Rule } from "@failform/diagnose";
import { Masker, sanitize } from "@failform/error-envelope/text";
import { type Item, isReport } from "../store/arrival.js";
import { type Rejection, readItem } from "./incoming.js";
import { MAX_REPORTS, type Parse, type Part, type Refusal, TOO_MANY } from "./parts.js";
import { Preparer } from "./prepare.js";
import { type Upload, unpack, unpackAtOnce } from "./unpack.js";

export interface Reading {
  arrivals: Item[];
  /** The first of them. */
  rejected: (Rejection & { index: number })[];
  rejections: number;
  /** By kind. */
  skipped: Map<string, number>;
}

// Other requests are served after this long.
const TURN_MS = 10;
const MAX_BYTES_IN_WORK = 32 * 2 ** 20;
const SMALL_BODY_BYTES = 2 ** 16;
const HUGE_BODY_BYTES = 2 ** 20;
const MAX_LISTED_REJECTIONS = 1000;
const BUSY = { status: 429, detail: "the inbox is busy with other large requests" };

/** Reads the items of requests as arrivals and rejections, in turns, so that no sender holds up the others. */
export class RequestReader {
  private bytesInWork = 0;
  private hugeOnes: Promise<unknown> = Promise.resolve();
  private readonly masker: Masker;

  /** `secrets` are masked wherever a report holds them. */
  constructor(
    private readonly secrets: string[],
    private readonly rules: readonly Rule[] | undefined,
  ) {
    this.masker = new Masker(secrets);
  }

  async read(upload: Upload, parse: Parse): Promise<Reading | Refusal> {
    const modest = unpackAtOnce({ ...upload, maxBytes: HUGE_BODY_BYTES });
    if ("status" in modest && modest.status !== 413) return modest;
    const size = "status" in modest ? Math.max(upload.bytes.length, HUGE_BODY_BYTES) : modest.length;
    if (size > SMALL_BODY_BYTES && this.bytesInWork >= MAX_BYTES_IN_WORK) return BUSY;
    this.bytesInWork += size;
    try {
      return await ("status" in modest ? this.readHuge(upload, parse) : this.readParts(modest, parse));
    } finally {
      this.bytesInWork -= size;
    }
  }

  /** One at a time: parsing cannot be paused, and what it makes can be twenty times the size of the text. */
  private readHuge(upload: Upload, parse: Parse): Promise<Reading | Refusal> {
    const reading = this.hugeOnes.then(async () => {
      await setImmediate();
      const bytes = await unpack(upload);
      return "status" in bytes ? bytes : this.readParts(bytes, parse);
    });
    this.hugeOnes = Promise.allSettled([reading]).then(() => {});
    return reading;
  }

  private async readParts(bytes: Buffer, parse: Parse): Promise<Reading | Refusal> {
    let turnEnds = performance.now() + TURN_MS;
    const giveWay = async (): Promise<void> => {
      await setImmediate();
      turnEnds = performance.now() + TURN_MS;
    };
    const body = parse(bytes);
    if ("status" in body) return body;
    const mayHoldSecret = body.texts?.some((text) => this.masker.find(text).length > 0) ?? true;
    const secrets = mayHoldSecret ? this.secrets : undefined;
    const preparer = new Preparer(secrets, this.rules);
    const reading: Reading = { arrivals: [], rejected: [], rejections: 0, skipped: new Map() };
    const { arrivals, rejected, skipped } = reading;
    for (const part of body.parts) {
      if (performance.now() > turnEnds) await giveWay();
      if ("pause" in part) continue;
      if ("status" in part) return part;
      if ("skipped" in part) {
        skipped.set(part.skipped, (skipped.get(part.skipped) ?? 0) + 1);
        continue;
      }
      const index = arrivals.length + reading.rejections;
      const hasRoom = arrivals.length < MAX_REPORTS;
      const read = "item" in part ? (hasRoom ? readItem(part.item, part.defaults ?? {}) : TOO_MANY) : part;
      if (performance.now() > turnEnds) await giveWay();
      if ("report" in read) arrivals.push(marked(preparer.prepare(read.report), part));
      else if (reading.rejections++ < MAX_LISTED_REJECTIONS)
        rejected.push({ index, ...masked(read, secrets) });
    }
    return reading;
  }
}

function marked(item: Item, part: Part): Item {
  return "echoOf" in part && isReport(item) ? { ...item, echoOf: part.echoOf } : item;
}

function masked({ detail, id, source }: Rejection, secrets: string[] | undefined): Rejection {
  return { detail: sanitize(detail, secrets), id, source: source && sanitize(source, secrets) };
}
