import type { EventEmitter } from "node:events";
import { type Readable, Transform } from "node:stream";

/** The parts of Fastify's `preParsing` hook that this needs. */
type Hook = (
  request: { method: string },
  reply: { raw: EventEmitter; header(name: string, value: string): unknown },
  body: Readable & { receivedEncodedLength?: number },
  done: (error: null, body: Readable) => void,
) => void;

interface Upload {
  bytes: number;
  began: number;
  cut(why: string): void;
}

const LIMITS = { bytes: 32 * 2 ** 20, stallMs: 10_000, wholeMs: 60_000 };

/**
 * A Fastify `preParsing` hook that bounds what all unfinished uploads hold, and for how long. One that is
 * cut off is answered 408. Room is made at the cost of the upload that has held the most for the longest,
 * so that stalled ones keep no one out.
 */
export function limitUploads(limits = LIMITS): Hook {
  const uploads = new Set<Upload>();
  let held = 0;

  function makeRoom(): void {
    const now = performance.now();
    const cost = ({ bytes, began }: Upload): number => bytes * (now - began);
    while (held > limits.bytes) {
      const worst = [...uploads].reduce((a, b) => (cost(b) > cost(a) ? b : a));
      worst.cut("the server holds too many unfinished uploads, and this was the slowest");
    }
  }

  return ({ method }, reply, body, done) => {
    if (method === "GET" || method === "HEAD") return done(null, body);
    const upload: Upload = {
      bytes: 0,
      began: performance.now(),
      cut(why: string): void {
        release();
        reply.header("retry-after", "1");
        metered.destroy(Object.assign(new Error(why), { statusCode: 408 }));
      },
    };
    const timers = [
      setTimeout(upload.cut, limits.stallMs, `no more of the body came for ${limits.stallMs / 1000} seconds`),
      setTimeout(upload.cut, limits.wholeMs, `the body took over ${limits.wholeMs / 1000} seconds`),
    ];
    const metered = new Transform({
      transform(chunk: Buffer, _encoding, pass): void {
        if (uploads.has(upload)) {
          upload.bytes += chunk.length;
          held += chunk.length;
          timers[0]?.refresh();
          makeRoom();
        }
        pass(null, chunk);
      },
    });
    // An earlier hook that decodes the body tells Fastify by this how long it was as sent.
    Object.defineProperty(metered, "receivedEncodedLength", { get: () => body.receivedEncodedLength });
    function release(): void {
      if (uploads.delete(upload)) held -= upload.bytes;
      for (const timer of timers) clearTimeout(timer);
      // Whatever still comes is thrown away.
      body.unpipe(metered).resume();
    }

    uploads.add(upload);
    // Fastify hears of an error only while it reads.
    metered.once("finish", release).on("error", release);
    body.on("error", (error) => metered.destroy(error)).pipe(metered);
    reply.raw.once("close", release);
    done(null, metered);
  };
}
