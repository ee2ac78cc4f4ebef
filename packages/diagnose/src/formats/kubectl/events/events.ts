import type { Event } from "@failform/kube-rules/objects";
import type { Pasted } from "@failform/kube-rules/pasted/judge";
import { groupBy } from "@failform/runtime/group-by";
import { blockOf } from "../block.js";
import { textAt } from "../lines.js";
import { formatOf } from "../output.js";
import { rowIn } from "./row.js";
import { type Table, tableAt, tableStart } from "./table.js";

/** Ages count back from this, where a paste has no time of its own. */
export const SOME_TIME = Date.UTC(2030, 0);

/** `kubectl get events`, `kubectl events`, and rows of `kubectl describe` with nothing above them. */
export const eventTable = formatOf({
  marks: ["Warning ", "Warning\t", "Normal ", "Normal\t"],
  spanAt(log, index, limit) {
    if (!rowIn(textAt(log, index))) return undefined;
    const start = tableStart(log, index);
    return { start, end: tableAt(log, start, limit).end };
  },
  read(log, span, inner) {
    const { rows } = tableAt(log, span.start, span.end);
    const sources = byObject(eventsOf(rows, SOME_TIME), SOME_TIME).map((pasted) => ({ pasted }));
    return blockOf(log, span, sources, inner);
  },
});

/** An event that knows its line. */
type Listed = Event & { index: number };

/** Ages are rounded, so of two rows of one age the lower is the later. One of no known age is the oldest. */
export function eventsOf(rows: Table["rows"], now: number): Listed[] {
  const oldest = Math.max(0, ...rows.map(({ lastMs = 0 }) => lastMs)) + 1000;
  return rows.map(
    ({ type, reason, message, index, object = {}, lastMs = oldest, firstMs = lastMs }, order) => {
      const timeOf = (ageMs: number): string =>
        new Date(now - ageMs + (999 * order) / rows.length).toISOString();
      const times = { firstTimestamp: timeOf(firstMs), lastTimestamp: timeOf(lastMs) };
      return { type, reason, message, index, involvedObject: object, metadata: {}, ...times };
    },
  );
}

/** Each object that the events are about, of which nothing else is known. */
export function byObject(events: Event[], now: number): Pasted[] {
  const groups = groupBy(
    events,
    ({ involvedObject: { namespace, kind, name } }) => `${namespace}/${kind}/${name}`,
  );
  return [...groups.values()].map((own) => ({ object: {}, events: own, now, hasSpec: false }));
}
