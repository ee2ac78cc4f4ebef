import { clean } from "../text/clean.js";
import { Masker } from "./masker.js";
import { findShapes } from "./shapes.js";
import { cover } from "./span.js";

// A failure tends to come many times over, with the same frames and mostly the same words.
// The last few of each length, because hashing a stack for a set takes longer than comparing it.
const harmless: string[][] = Array.from({ length: 64 }, () => []);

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

function mask(text: string, masker: Masker): string {
  // Both in the same text: a secret such as "password" is also the key that gives another one away.
  const masked = cover(text, [...masker.find(text), ...findShapes(text)]);
  // Masking one secret can bare the shape of another.
  return masked === text ? text : mask(masked, masker);
}
