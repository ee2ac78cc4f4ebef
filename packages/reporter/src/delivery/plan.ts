import { isRefused } from "../spool/folder.js";

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/**
 * In the queue's order, in batches. Reports that the destination has choked on go last and alone, the least
 * tried first, so that one that it can never take holds up no other. The size is asked anew for each batch,
 * as a destination's answer can change it.
 */
export function* planBatches(
  names: string[],
  strikes: Map<string, number>,
  size: () => number,
): Generator<string[], undefined> {
  const clear = names.filter((name) => !strikes.has(name));
  for (const group of [clear.filter((name) => !isRefused(name)), clear.filter(isRefused)]) {
    while (group.length > 0) yield group.splice(0, size());
  }
  const suspects = names
    .filter((name) => strikes.has(name))
    .sort((a, b) => (strikes.get(a) ?? 0) - (strikes.get(b) ?? 0));
  for (const name of suspects) yield [name];
}

/** Doubles with each failure. The jitter keeps a fleet from coming back all at once. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS) * (0.75 + Math.random() / 4);
}
