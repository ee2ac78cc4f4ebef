/** At most `maxLength` characters: the head and the tail, since a cause tends to come last. */
export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  if (maxLength < 5) return maxLength < 1 ? "" : "…";
  const kept = Math.floor(maxLength) - 3;
  const head = kept >> 1;
  // With the `u` flag, \p{Cs} matches only the half of a pair that the cut left behind.
  return `${text.slice(0, head)} … ${text.slice(head - kept)}`.replace(/\p{Cs}/gu, "");
}
