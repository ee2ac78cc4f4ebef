// A shorter text is searched as quickly as it is looked up.
const LENGTH = { least: 100, most: 4000 };
const TEXTS_IN_A_BUCKET = 4;

// By length and not in a set, because hashing a stack takes longer than comparing it with a few others.
const buckets: string[][] = Array.from({ length: 64 }, () => []);

/**
 * Whether the text was lately found to need no cleaning, and to hold nothing with a secret's shape. A failure
 * tends to come many times over, with the same frames and mostly the same words.
 */
export function isKnownHarmless(text: string): boolean {
  return text.length >= LENGTH.least && bucketOf(text).includes(text);
}

export function rememberHarmless(text: string): void {
  if (text.length < LENGTH.least || text.length > LENGTH.most) return;
  const bucket = bucketOf(text);
  if (bucket.length === TEXTS_IN_A_BUCKET) bucket.shift();
  // This makes a copy. The text itself may be a slice, which would keep the whole of a large one alive.
  bucket.push(` ${text}`.slice(1));
}

function bucketOf({ length }: string): string[] {
  return buckets[length % buckets.length] ?? [];
}
