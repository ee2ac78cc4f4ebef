import type { QueueItem } from "../queue/item.js";

export const BACKOFF = { firstMs: 250, longestMs: 30_000, jitter: true };

/**
 * In the queue's order, as groups whose reports may share a batch. What the destination has failed on goes
 * last and alone, the least tried first, so that a report that it can never take holds up no other.
 */
export function planGroups(items: QueueItem[], failedTries: Map<string, number>): QueueItem[][] {
  const clear = items.filter(({ key }) => !failedTries.has(key));
  const failedBefore = items
    .filter(({ key }) => failedTries.has(key))
    .sort((a, b) => (failedTries.get(a.key) ?? 0) - (failedTries.get(b.key) ?? 0));
  return [
    clear.filter(({ isRefused }) => !isRefused),
    clear.filter(({ isRefused }) => isRefused),
    ...failedBefore.map((item) => [item]),
  ].filter((group) => group.length > 0);
}
