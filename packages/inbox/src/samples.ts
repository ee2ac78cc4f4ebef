// The page reads this too.
import { parseJson } from "@failform/runtime/json";

const MAX_SAMPLES = 10;

/** The sample subjects in a folded report's `subjects`, or undefined if that is not a JSON list of texts. */
export function readSamples(text: string): string[] | undefined {
  const list = parseJson(text);
  const samples = Array.isArray(list) ? list.slice(0, MAX_SAMPLES) : undefined;
  return samples?.every((sample) => typeof sample === "string") ? samples : undefined;
}
