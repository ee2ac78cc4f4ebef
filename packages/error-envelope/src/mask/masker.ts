import { LOOK_BACK, SecretFinder } from "./finder.js";
import { cover } from "./span.js";

/** Takes a text in pieces, and gives what is safe to show of it so far. */
type MaskingStream = (piece: string, isLast?: boolean) => string;

/**
 * Masks known secrets in text, however they are spelled.
 *
 * @example
 * new Masker(["p@ss word"]).mask("GET /?q=p%40ss+word"); // "GET /?q=***"
 */
export class Masker extends SecretFinder {
  /** Changes nothing else, so it suits data. `sanitize` also masks what looks like a secret. */
  mask(text: string, spans = this.find(text)): string {
    return cover(text, spans);
  }

  /** Masks as `mask` does, wherever the pieces end: what may be the start of a secret waits for the next. */
  stream(mask?: (secret: string) => string): MaskingStream {
    let shown = "";
    let held = "";
    return (piece, isLast = false) => {
      const text = held + piece;
      const { spans, undecided } = this.scan(text, shown);
      let limit = isLast ? text.length : undecided;
      // A secret that runs into the held part is held whole.
      for (const { start, end } of spans.toReversed()) if (start < limit && end > limit) limit = start;
      const safe = text.slice(0, limit);
      shown = (shown + safe.slice(-LOOK_BACK)).slice(-LOOK_BACK);
      held = text.slice(limit);
      const whole = spans.filter(({ end }) => end <= limit);
      return cover(safe, whole, mask);
    };
  }
}
