import { after } from "@failform/runtime/timers";
import type { QueueItem } from "../queue/item.js";
import { originOf } from "../spool/file.js";

// Past its time for delivery, a close still has the disk to wait for.
const DISK_GRACE_MS = 500;
const LEAST_DISK_MS = 2000;

/** The last round of deliveries: what is due in it, and how long it may take. */
export class Closing {
  endsAt = 0;
  private cancelDeadline?: () => void;
  private due?: Set<string>;
  /** In a flush, the refused reports that are yet to have their one try. */
  private refusedToTry = new Set<string>();

  constructor(
    private readonly timeoutMs: number,
    private readonly onTimeout: () => void,
    readonly isFlush: boolean,
  ) {
    this.startDeadline();
  }

  /** What waited when this was first asked, so that other processes' new reports cannot keep it going. */
  dueAmong(items: QueueItem[]): QueueItem[] {
    if (!this.due) {
      this.due = new Set(items.map(({ key }) => originOf(key)));
      if (this.isFlush)
        this.refusedToTry = new Set(items.filter(({ isRefused }) => isRefused).map(({ key }) => key));
    }
    return items.filter(({ key, isRefused }) =>
      isRefused ? this.refusedToTry.has(key) : this.due?.has(originOf(key)),
    );
  }

  noteTried({ key }: QueueItem): void {
    this.refusedToTry.delete(key);
  }

  noteProgress(): void {
    if (this.isFlush) this.startDeadline();
  }

  end(): void {
    this.cancelDeadline?.();
  }

  /** Nothing if a disk holds the work up, which unlike a request cannot be cut short. */
  unlessOverdue<T>(work: Promise<T>): Promise<T | undefined> {
    const ms = Math.max(this.timeoutMs, LEAST_DISK_MS) + DISK_GRACE_MS;
    return new Promise((resolve) => {
      void work.then(resolve).finally(after(ms, () => resolve(undefined)));
    });
  }

  private startDeadline(): void {
    this.end();
    this.endsAt = performance.now() + this.timeoutMs;
    this.cancelDeadline = after(this.timeoutMs, this.onTimeout);
  }
}
