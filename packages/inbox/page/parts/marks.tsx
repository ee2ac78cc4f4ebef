import type { JSX } from "preact";
import type { Cause, Episode } from "../../src/answers.js";
import { episodesIn, nameOf } from "../episodes.js";
import { exactTime } from "../format.js";

const RECENT_MS = 3_600_000;
const ONGOING_MS = 300_000;
const RESOLVED = { recovery: "Recovered", quiet: "Resolved itself" };

/** What there is to know about a cause's state, in the filter's environments. */
export function Marks({ cause, environments }: { cause: Cause; environments?: string[] }): JSX.Element {
  const { status, muted, merged, assignee } = cause;
  const open = episodesIn(cause, environments).filter((episode) => episode.status === "open");
  return (
    <>
      {status === "resolved" ? <Resolved of={cause} /> : <Arrival cause={cause} open={open} />}
      {open.some(isSpiking) && <span class="badge loud">Spiking</span>}
      {muted && <Muted of={cause} />}
      {merged.length > 0 && <span class="badge plain">+{merged.length} merged</span>}
      {assignee && <span class="badge plain line named">Assigned to {assignee}</span>}
    </>
  );
}

function Arrival({ cause, open }: { cause: Cause; open: Episode[] }): JSX.Element | null {
  const { reopenedAt, firstEver, episodes } = cause;
  const since = Date.parse(reopenedAt ?? firstEver);
  const again = open.find(({ began }) => Date.parse(began) > since && isWithin(began, RECENT_MS));
  if (again && episodes.length === 1) return <span class="badge warn">Returned</span>;
  if (reopenedAt) return <span class="badge warn">Reopened</span>;
  if (isWithin(firstEver, RECENT_MS)) return <span class="badge fresh">New</span>;
  // It may have returned there, or reached it for the first time.
  return again ? <span class="badge warn line named">Began in {nameOf(again.environment)}</span> : null;
}

export function Resolved({ of: { resolvedBy } }: { of: Cause | Episode }): JSX.Element {
  return <span class="badge good">{resolvedBy ? RESOLVED[resolvedBy] : "Resolved"}</span>;
}

export function Muted({ of: { mutedUntil } }: { of: Cause | Episode }): JSX.Element {
  return (
    <span class="badge plain" title={mutedUntil ? `Until ${exactTime(mutedUntil)}` : "For good"}>
      Muted
    </span>
  );
}

export function isSpiking({ status, spikedAt }: Episode): boolean {
  return status === "open" && spikedAt !== null && isWithin(spikedAt, RECENT_MS);
}

/** The class that colours it. */
export function toneOf({ status, muted, lastSeen }: Cause): string {
  if (status === "resolved") return status;
  if (muted) return "muted";
  return isWithin(lastSeen, ONGOING_MS) ? "ongoing" : status;
}

function isWithin(time: string, ms: number): boolean {
  return Date.now() - Date.parse(time) < ms;
}
