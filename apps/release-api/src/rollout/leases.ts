import { setMaxListeners } from "node:events";
import { databaseFailure } from "@failform/database";
import type { Failure } from "@failform/error-envelope";
import { onAbort, pause } from "@failform/runtime/timers";
import { failures } from "../failures/table.js";
import type { App } from "../model/records.js";
import { changingApp, getApp } from "../store/apps.js";
import { closeOperation, handOver, LEASE_MS, type Operation, renewLease } from "../store/operations.js";
import type { Store } from "../store/schema.js";

/** An operation, while this server holds it. */
export interface Lease {
  app: App;
  /** Aborts when the operation is no longer ours. Another server, or the next, then resumes it. */
  signal: AbortSignal;
  /** Stores the outcome and ends the operation, at once and only if it is still ours. */
  finish<Result>(record: (tx: Store) => Promise<Result>): Promise<Result>;
}

/** Keeps this server's operations alive, whatever becomes of the requests that began them. */
export class Leases {
  private readonly running = new Set<Promise<unknown>>();
  private readonly stopping = new AbortController();

  constructor(private readonly store: Store) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Aborts when the server stops waiting for its work. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  hold<Result>(operation: Operation, work: (lease: Lease) => Promise<Result>): Promise<Result> {
    const result = this.run(operation, work);
    const ended: Promise<unknown> = result.catch(() => {}).then(() => this.running.delete(ended));
    this.running.add(ended);
    return result;
  }

  /** Gives the operations some time to end, and hands over those that do not. */
  async close(waitMs: number): Promise<void> {
    await Promise.race([this.idle(), pause(waitMs)]);
    this.stopping.abort(handedOver("the server is stopping"));
    await Promise.race([this.idle(), pause(waitMs / 2)]);
  }

  private async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running);
  }

  private async run<Result>(operation: Operation, work: (lease: Lease) => Promise<Result>): Promise<Result> {
    const { store } = this;
    const lost = new AbortController();
    const { signal } = lost;
    setMaxListeners(0, signal);
    const unlisten = onAbort(this.signal, () => lost.abort(this.signal.reason));
    let problem: unknown;
    // By then another server may have taken over, and two must not act at once.
    const expire = (): void => lost.abort(handedOver("the server lost its lease", problem));
    const expiry = setTimeout(expire, LEASE_MS - 500);
    const renewal = setInterval(async () => {
      try {
        if (await renewLease(store, operation)) expiry.refresh();
      } catch (error) {
        problem = error;
      }
    }, LEASE_MS / 10);

    try {
      const app = await getApp(store.db, operation.app);
      const finish: Lease["finish"] = (record) =>
        throughOutages(signal, () =>
          changingApp(store, app, async (tx) => {
            if (!(await closeOperation(tx.db, operation))) throw handedOver("another server took over");
            return record(tx);
          }),
        );
      return await work({ app, signal, finish });
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearInterval(renewal);
      clearTimeout(expiry);
      unlisten();
      // If this fails, the lease runs out by itself.
      if (this.signal.aborted) await handOver(store, operation).catch(() => {});
    }
  }
}

async function throughOutages<Result>(signal: AbortSignal, attempt: () => Promise<Result>): Promise<Result> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (!databaseFailure(error)) throw error;
    }
    await pause(250);
  }
}

function handedOver(why: string, cause?: unknown): Failure {
  const message = `${why}; a change that had begun is resumed by the next server that can`;
  return failures.error("HandedOver", message, { cause, hint: "`deis releases` will show how it ended" });
}
