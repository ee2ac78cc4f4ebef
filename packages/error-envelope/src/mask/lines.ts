import { clean } from "../text/clean.js";
import { sanitize } from "./sanitize.js";
import { findShapes } from "./shapes.js";
import { cover, type Span } from "./span.js";

// A shorter line was not wrapped.
const FULL_LINE = 40;
const REST_OF_TOKEN = /^(?=[\w+/=.-]{0,40}(?:\d|[a-z][A-Z]))[\w+/=.-]{12,}(?=$|[\s"',])/;

/**
 * `sanitize` for consecutive lines: a secret that spans them is masked in each, and every line stays one line.
 *
 * @example
 * sanitizeLines(["- name: API_TOKEN", "  value: abc"]); // ["- name: API_TOKEN", "  value: ***"]
 */
export function sanitizeLines(given: readonly string[]): string[] {
  const lines = given.map((line) => clean(line).replaceAll("\n", " "));
  const isSecret = marked(findShapes(lines.join("\n")), lines);
  const isSecretIfWrapped = marked(findShapes(lines.join(" ")), lines);
  let offset = 0;
  return lines.map((line, index) => {
    const own = isSecret.subarray(offset, offset + line.length);
    if ((lines[index - 1]?.length ?? 0) >= FULL_LINE) {
      const rest = isSecret[offset - 2] ? REST_OF_TOKEN.exec(line) : undefined;
      const value =
        isSecretIfWrapped[offset] && !isSecretIfWrapped[offset - 1] ? /^\S+/.exec(line) : undefined;
      own.fill(1, 0, (rest ?? value)?.[0].length ?? 0);
    }
    offset += line.length + 1;
    return sanitize(cover(line, spansOf(own)));
  });
}

/** A 1 for each character of the joined lines that is in a span. */
function marked(spans: Span[], lines: string[]): Uint8Array {
  const marks = new Uint8Array(lines.reduce((length, line) => length + line.length + 1, 0));
  for (const { start, end } of spans) marks.fill(1, start, end);
  return marks;
}

function spansOf(marks: Uint8Array): Span[] {
  const spans: Span[] = [];
  for (let start = marks.indexOf(1); start >= 0; ) {
    const after = marks.indexOf(0, start);
    const end = after < 0 ? marks.length : after;
    spans.push({ start, end });
    start = marks.indexOf(1, end);
  }
  return spans;
}
