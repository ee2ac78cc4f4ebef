import { type Event, lastSeen } from "../objects.js";

/** The cluster tries again by itself, so what it shows may be from before a fix. Times are in milliseconds. */
export interface Retry {
  /** When the last try that is known of failed. */
  failedAt: number;
  /** By when the next try has been made. */
  dueAt: number;
  /** The next try has begun. */
  isUnderway?: boolean;
}

interface BackOff {
  /** When the tries began. */
  since: number;
  longestMs: number;
  /** When the last try failed, if that is known. */
  failedAt?: number;
  /** The events of whoever tries. */
  events: readonly Event[];
}

export const KUBELET_BACK_OFF_MS = 300_000;
export const FIRST_BACK_OFF_MS = 10_000;
// The kubelet looks at a failing pod every 10 to 15 s, and its status shows the look before.
const LAG_MS = 30_000;
// After a burst, a component writes only one event about an object in this time.
const EVENT_GAP_MS = 300_000;

/** Every back-off in Kubernetes doubles, so a pause is no longer than all those before it together. */
export function retryAfter({ since, longestMs, failedAt, events }: BackOff, now: number): Retry {
  const heardAt = events.reduce((last, event) => Math.max(last, lastSeen(event)), failedAt ?? 0) || now;
  const pauseMs = Math.min(Math.max(now - since, 0) + FIRST_BACK_OFF_MS, longestMs);
  return { failedAt: failedAt ?? since, dueAt: Math.min(now, heardAt + EVENT_GAP_MS) + pauseMs + LAG_MS };
}
