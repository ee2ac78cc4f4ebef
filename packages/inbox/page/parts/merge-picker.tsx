import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Cause, Page } from "../../src/answers.js";
import { useLive } from "../api.js";
import { ago, counted } from "../format.js";
import { linkTo } from "../location.js";
import { Action } from "./action.js";
import { TYPING_MS } from "./filters.js";
import { briefly, OtherCause } from "./other-cause.js";
import { LoadStatus } from "./status.js";

const SHOWN = 5;
// Seldom, so that the rows hold still under the pointer.
const POLL_MS = 300_000;
// Alone, or in a link to the page or to the API.
const FINGERPRINT = /(?:^|[=/])(\d+)(?::|%3A)([\da-f]{16})(?:$|[&#/])/i;

/** Finds any other cause, to merge this one into. */
export function MergePicker({
  fingerprint,
  onDone,
}: {
  fingerprint: string;
  onDone: () => void;
}): JSX.Element {
  const [text, setText] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  useEffect(() => {
    input.current?.focus();
    return () => clearTimeout(timer.current);
  }, []);
  function onInput(): void {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setText(input.current?.value.trim() ?? ""), TYPING_MS);
  }

  const [, version, hash] = FINGERPRINT.exec(text) ?? [];
  const search = hash ? { fingerprint: `${version}:${hash}` } : { q: text };
  const live = useLive<Page<Cause>>(linkTo({ ...search, limit: String(SHOWN + 1) }, "v1/causes"), POLL_MS);
  const others = live.data?.results.filter((cause) => cause.fingerprint !== fingerprint) ?? [];
  return (
    <>
      <p class="quiet">Its reports, and later ones like them, then count there. This can be undone.</p>
      <input
        ref={input}
        aria-label="The cause to merge into"
        placeholder="Search, or paste a cause's link or fingerprint"
        maxLength={1000}
        onInput={onInput}
      />
      <LoadStatus live={live} />
      {live.data && others.length === 0 && <p class="quiet">No other cause matches.</p>}
      <ol aria-label="Causes to merge into">
        {others.slice(0, SHOWN).map((other) => (
          <OtherCause
            key={other.fingerprint}
            cause={other}
            note={`${counted(other.count, search.q ? "matching report" : "report")}, the last ${ago(other.lastSeen)}`}
          >
            <Action
              path={`v1/causes/${fingerprint}/merge`}
              body={{ into: other.fingerprint }}
              label={`Merge into it: ${briefly(other)}`}
              onDone={onDone}
            >
              Merge into it
            </Action>
          </OtherCause>
        ))}
      </ol>
      {(others.length > SHOWN || live.data?.next) && (
        <p class="quiet small">There are more: search to narrow them.</p>
      )}
    </>
  );
}
