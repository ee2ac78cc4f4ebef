import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Cause } from "../../src/answers.js";
import { counted, duration } from "../format.js";
import { isAimedAt, useHeld } from "../held.js";
import type { Query } from "../location.js";
import { Bulk } from "./bulk.js";
import { CauseRow } from "./cause-row.js";

const OUTCOME_MS = 6000;

interface CauseListProps {
  causes: Cause[];
  query: Query;
  /** What it shows if there are none. */
  children: ComponentChildren;
}

/** Busy causes overtake each other all the time, so it holds still for whoever aims or selects. Give each query its own `key`. */
export function CauseList({ causes, query, children }: CauseListProps): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [selected, setSelected] = useState<string[]>([]);
  const [outcome, setOutcome] = useState<string>();
  // What someone has just done to some rows must show, even under the pointer: the next answer is let through.
  const lettingGo = useRef<{ after?: Cause[]; times: number }>({ times: 0 });
  const latest = useRef(causes);
  latest.current = causes;
  const { after, times } = lettingGo.current;
  if (after && after !== causes) lettingGo.current = { times: times + 1 };
  const shown = useHeld(causes, selected.length > 0 || isAimedAt(list), lettingGo.current.times);
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(undefined), OUTCOME_MS);
    return () => clearTimeout(timer);
  }, [outcome]);

  const fingerprints = shown.map(({ fingerprint }) => fingerprint);
  const chosen = shown.filter(({ fingerprint }) => selected.includes(fingerprint));
  const waiting = causes.filter(({ fingerprint }) => !fingerprints.includes(fingerprint)).length;
  const toggle = (one: string): void =>
    setSelected((all) => (all.includes(one) ? all.filter((other) => other !== one) : [...all, one]));
  function finish(words?: string): void {
    if (words) lettingGo.current.after = latest.current;
    setSelected([]);
    setOutcome(words);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  const isBehind = waiting > 0 || shown.length > causes.length;
  const news =
    waiting > 0
      ? `${counted(waiting, "more cause")} will appear`
      : "Causes that no longer belong here will go";
  const release = chosen.length > 0 ? "clear the selection" : "leave the list";
  return (
    <>
      {shown.length === 0 ? (
        children
      ) : (
        <div class="card" ref={list}>
          <div class="row cause columns">
            <input
              type="checkbox"
              aria-label="Select all on this page"
              aria-keyshortcuts="a"
              checked={chosen.length === shown.length}
              indeterminate={chosen.length > 0 && chosen.length < shown.length}
              onChange={() => setSelected(chosen.length === shown.length ? [] : fingerprints)}
            />
            <span aria-hidden="true">Root cause</span>
            <span aria-hidden="true">{spanOf(shown, query)}</span>
            <span aria-hidden="true">Reports</span>
            <span aria-hidden="true">Last seen</span>
          </div>
          <ol class="rows" aria-label="Causes">
            {shown.map((cause) => (
              <CauseRow
                key={cause.fingerprint}
                cause={cause}
                query={query}
                isSelected={selected.includes(cause.fingerprint)}
                onToggle={() => toggle(cause.fingerprint)}
              />
            ))}
          </ol>
        </div>
      )}
      <div class="dock">
        <div aria-live="polite">{outcome && <p class="notice">{outcome}</p>}</div>
        {isBehind && (
          <p class="notice">
            {news} when you {release}.
          </p>
        )}
        {chosen.length > 0 && (
          <Bulk causes={chosen} environments={query.environment} onClear={() => finish()} onDone={finish} />
        )}
      </div>
    </>
  );
}

function spanOf([first]: Cause[], { since, until }: Query): string {
  const { stepSeconds = 0, counts = [] } = first?.trend ?? {};
  return since || until ? `In steps of ${duration(stepSeconds)}` : `Last ${counts.length} hours`;
}
