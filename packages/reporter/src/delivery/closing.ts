import type { Parcel } from "../queue/parcel.js";
import { originOf } from "../spool/file.js";

const MAX_TIMER_MS = 2 ** 31 - 1;
// Past its time for delivery, a close still has the disk to wait for.
const DISK_GRACE_MS = 500;
const LEAST_DISK_MS = 2000;

/** The last round of deliveries: what is due in it, and how long it may take. */
export class Closing {
  readonly isFlush: boolean;
  endsAt: number;
  private readonly deadline: NodeJS.Timeout;
  private due?: Set<string>;
  /** In a flush, the refused reports that are yet to have their one try. */
  private recalled = new Set<string>();

  constructor(
    private readonly timeoutMs: number,
    onTimeout: () => void,
    { isFlush = false } = {},
  ) {
    this.isFlush = isFlush;
    this.endsAt = performance.now() + timeoutMs;
    this.deadline = setTimeout(onTimeout, Math.min(timeoutMs, MAX_TIMER_MS));
  }

  /** What waited when this was first asked, so that other processes' new reports cannot keep it going. */
  dueAmong(parcels: Parcel[]): Parcel[] {
    if (!this.due) {
      this.due = new Set(parcels.map(({ key }) => originOf(key)));
      if (this.isFlush)
        this.recalled = new Set(parcels.filter(({ isRefused }) => isRefused).map(({ key }) => key));
    }
    return parcels.filter(({ key, isRefused }) =>
      isRefused ? this.recalled.has(key) : this.due?.has(originOf(key)),
    );
  }

  excuse({ key }: Parcel): void {
    this.recalled.delete(key);
  }

  noteProgress(): void {
    if (!this.isFlush) return;
    this.endsAt = performance.now() + this.timeoutMs;
    this.deadline.refresh();
  }

  end(): void {
    clearTimeout(this.deadline);
  }

  /** Nothing if a disk holds the work up, which unlike a request cannot be cut short. */
  unlessOverdue<T>(work: Promise<T>): Promise<T | undefined> {
    const ms = Math.max(this.timeoutMs, LEAST_DISK_MS) + DISK_GRACE_MS;
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(undefined), Math.min(ms, MAX_TIMER_MS));
      void work.then(resolve).finally(() => clearTimeout(timer));
    });
  }
}
