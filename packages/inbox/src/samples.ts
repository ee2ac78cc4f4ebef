// The page reads this too.

const MAX_SAMPLES = 10;

/** The sample subjects in a folded report's `subjects`, or undefined if that is not a JSON list of texts. */
export function readSamples(text: string): string[] | undefined {
  try {
    const list: unknown = JSON.parse(text);
    if (!Array.isArray(list)) return undefined;
    const samples = list.slice(0, MAX_SAMPLES);
    return samples.every((sample) => typeof sample === "string") ? samples : undefined;
  } catch {
    return undefined;
  }
}
