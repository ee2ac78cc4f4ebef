export const MASK = "***";

/** Where a secret stands in a text. */
export interface Span {
  /** The index of its first character. */
  start: number;
  /** The index after its last one. */
  end: number;
  /** Which known secret it is. */
  secret?: string;
}

/** Puts a mask over each span, and one over spans that overlap. */
export function cover(text: string, spans: Span[], mask?: (secret: string) => string): string {
  if (spans.length === 0) return text;
  let covered = "";
  let position = 0;
  for (const { start, end, secret = "" } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= position) covered += text.slice(position, start) + (mask ? mask(secret) : MASK);
    position = Math.max(position, end);
  }
  return covered + text.slice(position);
}
