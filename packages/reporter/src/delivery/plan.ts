import type { Parcel } from "../queue/parcel.js";

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 30_000;

/**
 * In the queue's order, as groups whose reports may share a batch. What the destination has choked on goes
 * last and alone, the least tried first, so that a report that it can never take holds up no other.
 */
export function planGroups(parcels: Parcel[], strikes: Map<string, number>): Parcel[][] {
  const clear = parcels.filter(({ key }) => !strikes.has(key));
  const suspects = parcels
    .filter(({ key }) => strikes.has(key))
    .sort((a, b) => (strikes.get(a.key) ?? 0) - (strikes.get(b.key) ?? 0));
  return [
    clear.filter(({ isRefused }) => !isRefused),
    clear.filter(({ isRefused }) => isRefused),
    ...suspects.map((parcel) => [parcel]),
  ].filter((group) => group.length > 0);
}

/** Doubles with each failure. The jitter keeps a fleet from coming back all at once. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS) * (0.75 + Math.random() / 4);
}
