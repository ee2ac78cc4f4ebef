import type { JSX } from "preact";
import { useState } from "preact/hooks";

interface FewProps {
  label: string;
  shown?: number;
  children: JSX.Element[];
}

/** A long list would push the reports far down. */
export function Few({ label, shown = 3, children }: FewProps): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <>
      <ol aria-label={label}>{showsAll ? children : children.slice(0, shown)}</ol>
      {children.length > shown && (
        <button type="button" class="link" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show all ${children.length}`}
        </button>
      )}
    </>
  );
}
