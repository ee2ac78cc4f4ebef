const GAP = " … ";

/**
 * At most `maxLength` characters: the head and the tail, since a cause tends to come last.
 *
 * @example
 * shorten("cannot pull the image: not found", 21); // "cannot pu … not found"
 */
export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  if (maxLength < GAP.length + 2) return maxLength < 1 ? "" : "…";
  const kept = Math.floor(maxLength) - GAP.length;
  const head = Math.floor(kept / 2);
  // With the `u` flag, \p{Cs} matches only the half of a pair that the cut left behind.
  return (text.slice(0, head) + GAP + text.slice(head - kept)).replace(/\p{Cs}/gu, "");
}
