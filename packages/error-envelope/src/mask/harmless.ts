const MAX_LENGTH = 4000;
const TEXTS_IN_A_BUCKET = 4;

// By length and not in a set, because hashing a stack takes longer than comparing it with a few others.
const buckets: string[][] = Array.from({ length: 64 }, () => []);

/**
 * Whether the text was lately found to need no cleaning, and to hold nothing with a secret's shape. A failure
 * tends to come many times over, with the same frames and mostly the same words.
 */
export function isKnownHarmless(text: string): boolean {
  return bucketOf(text).includes(text);
}

export function rememberHarmless(text: string): void {
  if (text.length >= MAX_LENGTH) return;
  const bucket = bucketOf(text);
  if (bucket.length === TEXTS_IN_A_BUCKET) bucket.shift();
  // This makes a copy. The text itself may be a slice, which would keep the whole of a large one alive.
  bucket.push(` ${text}`.slice(1));
}

function bucketOf({ length }: string): string[] {
  return buckets[length % buckets.length] ?? [];
}
