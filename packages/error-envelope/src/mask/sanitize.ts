import { clean } from "../text/clean.js";
import { SecretFinder } from "./finder.js";
import { isKnownHarmless, rememberHarmless } from "./harmless.js";
import { findShapes } from "./shapes.js";
import { cover, type Span } from "./span.js";

const EXACT_PASSES = 5;

/**
 * Strips escape codes and control characters, and masks `secrets` and whatever looks like one. The
 * patterns are best effort.
 *
 * @example
 * sanitize("postgres://app:hunter2@db refused s3cr3t", ["s3cr3t"]); // "postgres://app:***@db refused ***"
 */
export function sanitize(text: string, secrets?: Iterable<string>): string {
  return sanitizeWith(text, finderOf(secrets));
}

export function sanitizeWith(raw: string, finder: SecretFinder | undefined): string {
  if (isKnownHarmless(raw) && !finder?.find(raw).length) return raw;
  const text = maskAll(clean(raw), finder, 0);
  if (text === raw) rememberHarmless(raw);
  return text;
}

/** Masking one secret can bare the shape of another, so this goes on until a pass changes nothing. */
function maskAll(text: string, finder: SecretFinder | undefined, pass: number): string {
  // Both in the same text: a secret such as "password" is also the key that gives another one away.
  const spans = [...(finder?.find(text) ?? []), ...findShapes(text)];
  const masked = pass < EXACT_PASSES ? cover(text, spans) : coverWidely(text, spans, pass);
  return masked === text ? text : maskAll(masked, finder, pass + 1);
}

/** Text that bares a new shape at every pass loses more each time, or its passes would grow with its length. */
function coverWidely(text: string, spans: Span[], pass: number): string {
  const margin = 256 * 16 ** (pass - EXACT_PASSES);
  const wider = spans.map(({ start, end }) => ({ start: Math.max(0, start - margin), end: end + margin }));
  // A wider span may end inside a character.
  return clean(cover(text, wider));
}

// A finder is slow to build, and most calls come with the secrets of the last one, or with those and a few more.
let last: { secrets: string[]; finder: SecretFinder } = { secrets: [], finder: new SecretFinder() };

export function finderOf(given: Iterable<string> | undefined): SecretFinder | undefined {
  const secrets = [...(given ?? [])];
  if (secrets.length === 0) return undefined;
  const extendsLast = last.secrets.every((secret, index) => secret === secrets[index]);
  const finder = extendsLast ? last.finder : new SecretFinder();
  for (const secret of secrets.slice(extendsLast ? last.secrets.length : 0)) finder.add(secret);
  last = { secrets, finder };
  return finder;
}
