import type { JSX } from "preact";
import { HEALTH, type Live, useLive } from "../api.js";
import { ago, exactTime } from "../format.js";

/** Old data must never pass for current: in an outage, silence reads as recovery. */
export function LoadStatus({ live }: { live: Live<unknown> }): JSX.Element | null {
  const { data, problem, at, isSuperseded } = live;
  if (data && isSuperseded) return <p class="notice loading">Loading… These are the earlier results.</p>;
  if (!problem) return data ? null : <p class="loading">Loading…</p>;
  return (
    <p class="alert" role="alert">
      <strong>{data ? "Not up to date" : "Cannot show this"}:</strong> {problem}.
      {data && at ? ` This is how things stood at ${exactTime(at)}.` : ""}
    </p>
  );
}

/** Floats, as a busy inbox may fall silent and answer again many times. */
export function Silence(): JSX.Element {
  return (
    <p class="alert floating" role="alert">
      <strong>Not up to date:</strong> the inbox has stopped answering.
    </p>
  );
}

/** While nothing can be stored, a quiet list would pass for recovery. */
export function StoreStatus(): JSX.Element | null {
  const { problem } = useLive(HEALTH, 5000);
  if (!problem) return null;
  return (
    <p class="alert" role="alert">
      <strong>New reports are not being stored:</strong> {problem}. Reporters keep them, and try again.
    </p>
  );
}

/** Stands after a list that shows only `shown` of a cause's `total` names. */
export function More({
  total,
  shown,
  partial,
}: {
  total: number;
  shown: number;
  partial: boolean;
}): JSX.Element | null {
  if (total <= shown) return null;
  return (
    <span class="quiet small more">
      and {partial && "at least "}
      {(total - shown).toLocaleString()} more
    </span>
  );
}

export function When({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={exactTime(time)}>
      {ago(time)}
    </time>
  );
}
