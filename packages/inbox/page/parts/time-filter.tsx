import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { setFilters } from "../navigation.js";

const AGES = new Map([
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["6h", "Last 6 hours"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
]);
const AGE = /^(\d+)([smhd])$/;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const FIXED = "fixed";

type Range = { since?: string; until?: string };

/** An age that moves with the clock, or a range that means the same to whoever gets the link. */
export function TimeFilter({ since, until }: Range): JSX.Element {
  const isFixed = until !== undefined || (since !== undefined && !AGE.test(since));
  const value = isFixed ? FIXED : (since ?? "");
  function choose(choice: string): void {
    if (choice !== FIXED) setFilters({ since: choice, until: undefined });
    else setFilters({ since: toIso(timeOf(since ?? "24h")), until: toIso(Date.now()) });
  }
  return (
    <>
      <select
        aria-label="Time"
        class={value && "active"}
        value={value}
        onChange={({ currentTarget }) => choose(currentTarget.value)}
      >
        <option value="">Any time</option>
        {[...AGES].map(([age, label]) => (
          <option key={age} value={age}>
            {label}
          </option>
        ))}
        {AGE.test(value) && !AGES.has(value) && <option value={value}>Last {value}</option>}
        <option value={FIXED}>Fixed range</option>
      </select>
      {isFixed && <FixedRange key={`${since} ${until}`} since={since} until={until} />}
    </>
  );
}

function FixedRange(range: Range): JSX.Element {
  // Taken once, or an age would move while it is being edited.
  const [shown] = useState({ since: toLocal(range.since), until: toLocal(range.until) });
  const [isBackwards, setBackwards] = useState(false);
  function apply(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const [since, until] = (["since", "until"] as const).map((name) => {
      const typed = String(form.get(name));
      // A field has no seconds, so one that was not touched keeps those of the link.
      return typed && typed === shown[name] ? range[name] : toIso(Date.parse(typed));
    });
    const isEmpty = timeOf(since) >= timeOf(until);
    setBackwards(isEmpty);
    if (!isEmpty) setFilters({ since, until });
  }
  return (
    <form class="range" onSubmit={apply}>
      <label>
        From <input type="datetime-local" name="since" defaultValue={shown.since} />
      </label>
      <label>
        Until <input type="datetime-local" name="until" defaultValue={shown.until} />
      </label>
      <button type="submit" class="button">
        Apply
      </button>
      {isBackwards && (
        <span class="alert" role="alert">
          The range must end after it begins.
        </span>
      )}
    </form>
  );
}

/** NaN if there is none. As for the inbox, a space stands for a + that was not escaped. */
function timeOf(text = ""): number {
  const [, amount, unit = ""] = AGE.exec(text) ?? [];
  return amount ? Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0) : Date.parse(text.replace(" ", "+"));
}

function toIso(time: number): string | undefined {
  return new Date(time).toJSON() ?? undefined;
}

/** In the reader's own zone, as the field takes it. */
function toLocal(text: string | undefined): string {
  const time = timeOf(text);
  return toIso(time - new Date(time).getTimezoneOffset() * 60_000)?.slice(0, 16) ?? "";
}
