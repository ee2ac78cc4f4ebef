import { clean } from "../text/clean.js";
import { Masker } from "./masker.js";
import { findShapes } from "./shapes.js";
import { cover, type Span } from "./span.js";

// A failure tends to come many times over, with the same frames and mostly the same words.
// The last few of each length, because hashing a stack for a set takes longer than comparing it.
const harmless: string[][] = Array.from({ length: 64 }, () => []);

const MAX_PASSES = 5;

const NO_SECRETS = new Masker();
// It comes with the same secrets, too, or with those and a few more.
let last: { secrets: string[]; masker: Masker } = { secrets: [], masker: new Masker() };

/**
 * Strips escape codes and control characters, and masks `secrets` and whatever looks like one. The
 * patterns are best effort.
 */
export function sanitize(text: string, secrets?: Iterable<string>): string {
  return scrub(text, maskerOf(secrets));
}

export function maskerOf(given: Iterable<string> | undefined): Masker {
  const secrets = [...(given ?? [])];
  if (secrets.length === 0) return NO_SECRETS;
  if (last.secrets.some((secret, index) => secret !== secrets[index]))
    last = { secrets: [], masker: new Masker() };
  for (const secret of secrets.slice(last.secrets.length)) last.masker.add(secret);
  last.secrets = secrets;
  return last.masker;
}

export function scrub(raw: string, masker: Masker): string {
  const recent = harmless[raw.length % 64] ?? [];
  if (recent.includes(raw) && (masker === NO_SECRETS || masker.find(raw).length === 0)) return raw;
  const text = mask(clean(raw), masker);
  if (text === raw && raw.length < 4000) {
    if (recent.length > 3) recent.length = 0;
    // A copy, as a slice keeps the whole of a large text alive.
    recent.push(` ${raw}`.slice(1));
  }
  return text;
}

function mask(text: string, masker: Masker, passes = 0): string {
  // Both in the same text: a secret such as "password" is also the key that gives another one away.
  const spans = [...masker.find(text), ...findShapes(text)];
  const wider = (span: Span): Span => widen(span, passes);
  // A wider span may end inside a character.
  const masked = passes < MAX_PASSES ? cover(text, spans) : clean(cover(text, spans.map(wider)));
  // Masking one secret can bare the shape of another.
  return masked === text ? text : mask(masked, masker, passes + 1);
}

/** Text that bares a new shape at every pass loses more each time, or its passes would grow with its length. */
function widen({ start, end }: Span, passes: number): Span {
  const margin = 16 ** (passes - MAX_PASSES + 2);
  return { start: Math.max(0, start - margin), end: end + margin };
}
