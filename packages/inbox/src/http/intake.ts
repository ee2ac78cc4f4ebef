import type { FastifyReply } from "fastify";
import type { Backlog } from "../ingest/backlog.js";
import type { Parse, Refusal } from "../ingest/parts.js";
import type { RequestReader } from "../ingest/request-reader.js";
import type { Upload } from "../ingest/unpack.js";
import type { Outcome } from "../protocols/protocol.js";
import { isReport } from "../store/arrival.js";
import { chunks } from "../store/tables.js";
import type { Guard } from "./access.js";
import type { Count } from "./health.js";
import { refuse } from "./problem.js";

/** The way from a body to the database, which every protocol takes. */
export class Intake {
  constructor(
    private readonly reader: RequestReader,
    private readonly backlog: Backlog,
    private readonly count: Count,
  ) {}

  /** Use it before the body is read, to refuse quickly, and after, as the backlog may have filled. */
  readonly whenRoom: Guard = async (_request, reply): Promise<FastifyReply | undefined> =>
    this.backlog.isFull
      ? refuse(reply, 429, `the backlog is full: ${this.backlog.size} reports wait to be stored`)
      : undefined;

  /** Resolves after the commit. */
  async take(protocol: string, upload: Upload, parse: Parse): Promise<Outcome | Refusal> {
    const reading = await this.reader.read(upload, parse);
    if ("status" in reading) return reading;
    const { arrivals, rejected, rejections, skipped } = reading;
    // Thousands in one commit would hold up other senders. If only some get in, the retry repeats those.
    const fresh = (await Promise.all(chunks(arrivals, 1000).map((some) => this.backlog.add(some)))).flat();
    this.count(protocol, reading, fresh);
    return {
      ids: arrivals.map((item) => (isReport(item) ? item.row : item).id),
      accepted: fresh.length,
      duplicates: arrivals.length - fresh.length,
      rejected,
      rejections,
      problem: arrivals.length === 0 && skipped.size === 0 ? rejected[0]?.detail : undefined,
    };
  }
}
