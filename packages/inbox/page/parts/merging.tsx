import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Cause, CauseInFull, RelatedCause } from "../../src/answers.js";
import { counted } from "../format.js";
import { Action } from "./action.js";
import { Few } from "./few.js";
import { groupedBy, WhyTogether } from "./grouping.js";
import { MergePicker } from "./merge-picker.js";
import { briefly, OtherCause } from "./other-cause.js";

/** Why a cause's reports are together, and what a person may add to them or take away. */
export function Merging({ cause }: { cause: CauseInFull }): JSX.Element {
  const { fingerprint, grouping, merged, related } = cause;
  const panel = useRef<HTMLElement>(null);
  // The button that was pressed goes, and the keyboard's place would go with it.
  const keepPlace = (): void => panel.current?.focus({ preventScroll: true });
  return (
    <div class="split">
      <section class="card panel" aria-labelledby="together" ref={panel} tabIndex={-1}>
        <h2 id="together">Why these reports are together</h2>
        <WhyTogether grouping={grouping} />
        {merged.length > 0 && <Merged causes={merged} onDone={keepPlace} />}
      </section>
      <Others key={fingerprint} fingerprint={fingerprint} related={related} onDone={keepPlace} />
    </div>
  );
}

function Merged({ causes, onDone }: { causes: Cause["merged"]; onDone: () => void }): JSX.Element {
  // The inbox gives the last seen first, which would move a row from under the pointer.
  const steady = causes.toSorted((a, b) => a.fingerprint.localeCompare(b.fingerprint));
  return (
    <>
      <h3>Also merged into it: {counted(causes.length, "cause")}</h3>
      <Few label="Merged causes">
        {steady.map((cause) => (
          <OtherCause key={cause.fingerprint} cause={cause} note={groupedBy(cause.grouping)}>
            <Action
              path={`v1/causes/${cause.fingerprint}/unmerge`}
              label={`Unmerge: ${briefly(cause)}`}
              onDone={onDone}
            >
              Unmerge
            </Action>
          </OtherCause>
        ))}
      </Few>
    </>
  );
}

interface OthersProps {
  fingerprint: string;
  related: RelatedCause[];
  onDone: () => void;
}

/** One or the other, as a related cause is merged into this one, and a picked one takes this one in. */
function Others(props: OthersProps): JSX.Element {
  const [isPicking, setPicking] = useState(false);
  return (
    <section class="card panel" aria-labelledby="others">
      <h2 id="others">{isPicking ? "Merge this cause into another" : "Related causes"}</h2>
      {isPicking ? <MergePicker {...props} /> : <Related {...props} />}
      <button type="button" class="link" onClick={() => setPicking(!isPicking)}>
        {isPicking ? "Cancel" : "Merge this cause into another…"}
      </button>
    </section>
  );
}

function Related({ fingerprint, related, onDone }: OthersProps): JSX.Element {
  if (related.length === 0)
    return <p class="quiet">No other cause began with this one and names the same host or service.</p>;
  return (
    <>
      <p class="quiet">
        These may be the same outage. A merge takes in later reports too, and can be undone.
      </p>
      <Few label="Related causes">
        {related.map((other) => (
          <OtherCause key={other.fingerprint} cause={other} note={reasonFor(other)}>
            <Action
              path={`v1/causes/${other.fingerprint}/merge`}
              body={{ into: fingerprint }}
              label={`Merge here: ${briefly(other)}`}
              onDone={onDone}
            >
              Merge here
            </Action>
          </OtherCause>
        ))}
      </Few>
    </>
  );
}

function reasonFor({ by, shared, fingerprint }: RelatedCause): string {
  if (by === "host") return `Began within ten minutes of this one, and also names ${shorten(shared, 100)}`;
  if (by === "target")
    return `One of the two is an alert that ${shorten(shared, 100)} is down, and the other names that target`;
  if (by === "trouble")
    return `Began within ten minutes of this one, also as "${shared}"; only one of the two says which server`;
  if (by === "address") return `The same trouble at the same address, ${shared}`;
  return shared === fingerprint
    ? "New reports like these go there, since the inbox was upgraded"
    : "The same fault, but resolved before the inbox was upgraded";
}
