export const MASK = "***";

/** Where a secret stands in a text. */
export interface Span {
  start: number;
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
