import type { JSX } from "preact";
import { linkTo, parseQuery, type Query } from "../location.js";
import { currentEntry } from "../navigation.js";

interface BackLinkProps {
  to: "causes" | "cause";
  /** Where it leads if that view is not on the way here, as after a pasted link. */
  otherwise: Query;
  children: string;
}

/** Leads to a view as it was left: its filters, its page and its place. */
export function BackLink({ to, otherwise, children }: BackLinkProps): JSX.Element {
  const visit = currentEntry().behind[to];
  const isOnTheWay = visit && parseQuery(visit.search).cause === otherwise.cause;
  return (
    <p>
      <a href={isOnTheWay ? `./${visit.search}` : linkTo(otherwise)} data-back>
        ← {children}
      </a>
    </p>
  );
}
