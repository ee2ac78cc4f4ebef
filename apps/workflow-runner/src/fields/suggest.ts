/** A hint that names the candidate which `word` is a likely slip for. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = Math.min(3, Math.max(1, Math.floor(word.length / 3)));
  for (const candidate of candidates) {
    if (word.length > 100 || Math.abs(candidate.length - word.length) > limit) continue;
    const found = distance(fold(word), fold(candidate));
    if (found <= limit) [best, limit] = [candidate, found - 1];
  }
  return best === undefined ? undefined : `did you mean "${best}"?`;
}

/** Names that only look the same, by case or by how an accent is stored, are the nearest of all. */
function fold(word: string): string {
  return word.normalize("NFKC").toLowerCase();
}

/** Edits from one word to the other, where swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const replaced = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, replaced, swapped));
    }
  }
  return at(a.length, b.length);
}
