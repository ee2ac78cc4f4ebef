import type { JSX } from "preact";
import type { Page } from "../../src/answers.js";
import type { Live } from "../api.js";
import { linkTo, type Query } from "../location.js";
import { currentEntry } from "../navigation.js";

interface PagerProps {
  query: Query;
  live: Live<Page<unknown>>;
  /** Whether the list is in another order than that of time. */
  isRanked?: boolean;
}

export function Pager({ query, live, isRanked }: PagerProps): JSX.Element | null {
  // An earlier answer's cursor does not belong to this list.
  const next = live.isSuperseded ? null : live.data?.next;
  if (!next && !query.cursor) return null;
  // A pasted link has no pages behind it.
  const previous = currentEntry().cursors.at(-1);
  const links: [string, string | null | undefined][] = [
    [isRanked ? "First" : "Newest", query.cursor && previous !== "" ? "" : null],
    [isRanked ? "Previous" : "Newer", previous],
    [isRanked ? "Next" : "Older", next],
  ];
  return (
    <nav class="pager" aria-label="Pages">
      {links.map(
        ([label, cursor]) =>
          typeof cursor === "string" && (
            <a key={label} class="button" href={linkTo({ ...query, cursor })}>
              {label}
            </a>
          ),
      )}
    </nav>
  );
}
