// What the inbox does without being asked.
import { repeat } from "@failform/runtime/repeat";
import { deliver, dropUnrouted } from "./calls/deliver.js";
import { updateIndex } from "./search/indexer.js";
import type { Desk } from "./status/desk.js";
import { endMutes } from "./status/mute.js";
import { endEmptied, resolveQuiet } from "./status/resolve-quiet.js";
import { removeExpired } from "./store/retention.js";

interface Settings {
  retentionMs: number;
  resolveAfterMs: number;
  /** Settles when the stored reports are in today's form. */
  upgraded: Promise<void>;
  signal: AbortSignal;
  warn(message: string): void;
  warnOf(what: string): (error: unknown) => void;
}

const CALLS_POLL_MS = 1000;
const INDEX_POLL_MS = 1000;
const SLOW_POLL_MS = 60_000;

/** Each goes on until the signal, and in a loop of its own, so that none holds up another. */
export function startBackground(desk: Desk, settings: Settings): Promise<void>[] {
  const { retentionMs, resolveAfterMs, upgraded, signal, warn, warnOf } = settings;
  const loop = (what: string, everyMs: number, work: () => Promise<void>): Promise<void> =>
    repeat(() => upgraded.then(work), everyMs, signal, warnOf(`cannot ${what}`));
  const oftenEnoughFor = (ms: number): number => Math.min(Math.max(ms / 10, 100), SLOW_POLL_MS);
  const expire = (): Promise<void> =>
    removeExpired(
      desk,
      retentionMs,
      ({ db }, expired) => endEmptied({ ...desk, db, actor: null }, expired),
      signal,
    );

  const loops = [
    loop("remove expired reports", oftenEnoughFor(retentionMs), expire),
    loop("index reports for search", INDEX_POLL_MS, () => updateIndex(desk, signal)),
    loop("end mutes", CALLS_POLL_MS, () => endMutes(desk, signal)),
    loop("remove old calls", SLOW_POLL_MS, () => dropUnrouted(desk, warn)),
  ];
  if (Number.isFinite(resolveAfterMs))
    loops.push(
      loop("resolve quiet causes", oftenEnoughFor(resolveAfterMs), () =>
        resolveQuiet(desk, resolveAfterMs, signal),
      ),
    );
  for (const [key, destination] of desk.routing.destinations) {
    const call = (): Promise<void> => deliver(desk, key, destination, warn, signal);
    loops.push(repeat(call, CALLS_POLL_MS, signal, warnOf(`cannot call ${destination.label}`)));
  }
  return loops;
}
