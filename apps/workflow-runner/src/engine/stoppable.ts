import { onAbort } from "@failform/runtime/timers";

/** Runs work that can be stopped by itself, and is also stopped with its parent. */
export async function stoppable<T>(
  parent: AbortSignal | undefined,
  work: (controller: AbortController) => Promise<T>,
  translate = (reason: unknown): unknown => reason,
): Promise<T> {
  const controller = new AbortController();
  const detach = onAbort(parent, () => controller.abort(translate(parent?.reason)));
  return work(controller).finally(detach);
}
