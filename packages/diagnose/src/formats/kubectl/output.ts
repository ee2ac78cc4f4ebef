import type { Block } from "../../finding/block.js";
import type { Log, Span } from "../../lines/log.js";
import type { Format, InnerText } from "../format.js";

/** One of kubectl's outputs. None has a first or a last line of its own, so finding those is most of the work. */
export interface Output {
  marks: string[];
  /** The lines that belong with the marked one, above `limit`. Nothing if it is not of this output. */
  spanAt(log: Log, index: number, limit: number): Span | undefined;
  read(log: Log, span: Span, inner: InnerText): Block | undefined;
}

// For each output, from the end of the log. What is above that is ranked as lines.
const MAX_LINES = 5000;
const MAX_LENGTH = 250_000;

/** Looks at no line twice, though it holds a mark and was not what it seemed. */
export function formatOf({ marks, spanAt, read }: Output): Format {
  const progress = new WeakMap<Log, { limit: number; lines: number; length: number }>();
  return {
    marks,
    blockAt(log, index, inner) {
      const { limit, lines, length } = progress.get(log) ?? { limit: log.length, lines: 0, length: 0 };
      // Marks come last first.
      if (index >= limit || lines >= MAX_LINES || length >= MAX_LENGTH) return undefined;
      const span = spanAt(log, index, limit);
      if (!span) return undefined;
      const last = Math.max(span.end - 1, index);
      progress.set(log, {
        limit: span.start,
        lines: lines + last + 1 - span.start,
        length: length + log.raw(span.start, last).length,
      });
      return span.end > index ? read(log, span, inner) : undefined;
    },
  };
}
