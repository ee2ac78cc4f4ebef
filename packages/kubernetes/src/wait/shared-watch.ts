import type { Envelope } from "@failform/error-envelope";
import type { KubeObject } from "@failform/kube-rules/objects";
import type { Cluster } from "../api/cluster.js";
import type { Ref, Selectors } from "../api/reference.js";
import type { Watch, WatchOptions } from "../api/watch.js";

export interface Feed<T> {
  watch: Watch<T>;
  /** Why it is not following the cluster right now. */
  problem: Envelope | null;
}

type Listener<T> = Omit<WatchOptions<T>, "renewMs">;

interface Shared<T> extends Feed<T> {
  listeners: Set<Listener<T>>;
  stop: AbortController;
}

// A wait is short, and should not spend long on a dead connection.
const RENEW_MS = 15_000;

/** The watches on objects of one type. Waits that ask for the same get the same, while any of them lasts. */
export class SharedWatches<T extends KubeObject> {
  private readonly clusters = new WeakMap<Cluster, Map<string, Shared<T>>>();

  join(cluster: Cluster, ref: Ref, listener: Listener<T>): Feed<T> {
    listener.signal.throwIfAborted();
    const open = this.clusters.get(cluster) ?? new Map<string, Shared<T>>();
    this.clusters.set(cluster, open);
    const { labelSelector, fieldSelector } = listener;
    const key = JSON.stringify([ref.kind, ref.namespace, ref.name, labelSelector, fieldSelector]);
    const shared = open.get(key) ?? start<T>(cluster, ref, { labelSelector, fieldSelector });
    open.set(key, shared);
    shared.listeners.add(listener);
    listener.signal.addEventListener("abort", () => {
      shared.listeners.delete(listener);
      if (shared.listeners.size > 0) return;
      open.delete(key);
      shared.stop.abort();
    });
    return shared;
  }

  /** Whether any wait is watching this kind in this namespace. */
  isWatching(cluster: Cluster, { kind, namespace }: Ref): boolean {
    const prefix = JSON.stringify([kind, namespace]).slice(0, -1);
    return [...(this.clusters.get(cluster)?.keys() ?? [])].some((key) => key.startsWith(prefix));
  }
}

function start<T extends KubeObject>(cluster: Cluster, ref: Ref, selectors: Selectors): Shared<T> {
  const listeners = new Set<Listener<T>>();
  const stop = new AbortController();
  const watch = cluster.watch<T>(ref, {
    ...selectors,
    signal: stop.signal,
    renewMs: RENEW_MS,
    onChange(object, deleted) {
      for (const listener of listeners) listener.onChange?.(object, deleted);
    },
    onSync() {
      for (const listener of listeners) listener.onSync?.();
    },
    onProblem(problem) {
      shared.problem = problem;
      for (const listener of listeners) listener.onProblem?.(problem);
    },
  });
  const shared: Shared<T> = { watch, problem: null, listeners, stop };
  return shared;
}
