import { setTimeout } from "node:timers/promises";

/** Does `work` now and after each pause. Returns a function that stops it and waits for it to end. */
export function repeat(
  work: (signal: AbortSignal) => Promise<void>,
  pauseMs: number,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;

  async function loop(): Promise<void> {
    let isFailing = false;
    while (!signal.aborted) {
      try {
        await work(signal);
        isFailing = false;
      } catch (error) {
        // Once for each outage, not once for each try.
        if (!isFailing) onError(error);
        isFailing = true;
      }
      await setTimeout(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
    }
  }

  const running = loop();
  return () => {
    stop.abort();
    return running;
  };
}
