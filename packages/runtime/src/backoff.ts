interface Backoff {
  /** The pause after the first failure. Each further one doubles it. */
  firstMs: number;
  longestMs: number;
  /** Shortens each pause by up to a quarter, so that the clients of one server do not return in step. */
  jitter?: boolean;
}

/** How long to pause after this many failures in a row, counted from 1. */
export function backoffMs(failures: number, { firstMs, longestMs, jitter }: Backoff): number {
  const ms = Math.min(firstMs * 2 ** (failures - 1), longestMs);
  return jitter ? ms * (1 - Math.random() / 4) : ms;
}
