import { useEffect, useRef, useState } from "preact/hooks";
import type { Cause, Page } from "../src/answers.js";
import { type Live, useLive } from "./api.js";
import { FILTERS, linkTo, pick, type Query } from "./location.js";

const FEWEST_REPORTS = 10;
/** No more than these are taken in at a glance. */
const FEW_CAUSES = 10;
const WORST_POLL_MS = 10_000;
const WORST_WAIT_MS = 1500;
const LIST_IN_USE = ".rows:hover, .rows :focus-visible, .bulk";

interface Worst {
  /** Undefined if there is nothing to show. */
  causes?: Cause[];
  /** The list should wait a moment, or this would push it down. */
  isAwaited: boolean;
  /** Set if it failed, or is the answer to earlier filters. */
  trouble?: Live<unknown>;
}

/** Those of its trend, which is of 24 hours unless a time is chosen. */
export function recentReports({ trend }: Cause): number {
  return trend.counts.reduce((sum, count) => sum + count, 0);
}

/** The worst of a list that is too long to take in, unless it was asked for something else. */
export function useWorst(query: Query, list: Live<Page<Cause>>): Worst {
  const { status = "open", sort = "seen", muted, cursor, q, since, until } = query;
  const isPlain = status === "open" && sort === "seen" && !(muted || cursor || q || since || until);
  const isWanted = isPlain && (list.data?.total ?? 0) > FEW_CAUSES;
  const wanted = { status, muted: "false", sort: "worst", limit: "10" };
  const live = useLive<Page<Cause>>(
    isWanted ? linkTo({ ...pick(query, [...FILTERS, "assignee"]), ...wanted }, "v1/causes") : undefined,
    WORST_POLL_MS,
  );
  const ranked =
    isWanted && live.data ? live.data.results.filter((cause) => recentReports(cause) >= FEWEST_REPORTS) : [];

  const [isLate, setLate] = useState(false);
  useEffect(() => {
    setLate(false);
    const timer = isWanted ? setTimeout(() => setLate(true), WORST_WAIT_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isWanted]);
  // It stands above the list, so it neither comes nor goes while the list holds still.
  const shown = useRef<{ list?: string; worst?: boolean }>({});
  const isListed = shown.current.list === list.path;
  const isAwaited = isWanted && !isListed && !isLate && live.path === undefined;
  const isHeld = isPlain && isListed && document.querySelector(LIST_IN_USE) !== null;
  if (!isAwaited)
    shown.current = { list: list.path, worst: isHeld ? shown.current.worst : ranked.length > 0 };
  const isTroubled = isWanted && (live.problem || (live.data && live.isSuperseded));
  return {
    causes: shown.current.worst ? ranked : undefined,
    isAwaited,
    trouble: isTroubled ? live : undefined,
  };
}
