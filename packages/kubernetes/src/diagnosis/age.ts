import { type Event, lastSeen, timeOf } from "../api/objects.js";
import type { KubeObject } from "../api/reference.js";

export function createdAt({ metadata }: KubeObject): number {
  return timeOf(metadata?.creationTimestamp);
}

/** When the first of these events was first written. */
export function firstSeen(events: readonly Event[]): number {
  return Math.min(
    ...events.map((event) => timeOf(event.firstTimestamp ?? event.eventTime) || lastSeen(event)),
  );
}
