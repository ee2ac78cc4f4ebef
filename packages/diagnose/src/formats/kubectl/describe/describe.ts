import { textAt as textIn } from "@failform/kube-rules/health/fields";
import { kindOf } from "@failform/kube-rules/pasted/kind";
import type { Log } from "../../../lines/log.js";
import { blockOf } from "../block.js";
import { eventsOf, SOME_TIME } from "../events/events.js";
import { type Table, tableAt } from "../events/table.js";
import { textAt } from "../lines.js";
import { formatOf } from "../output.js";
import { isConditionRow } from "./conditions.js";
import { endOf, startOf } from "./extent.js";
import { fieldIn, fieldsIn } from "./fields.js";
import { objectIn } from "./object.js";

const KEYS = ["Events", "State", "Last State", "Conditions", "Status"];

// For rows of conditions that were pasted without their heading.
const CONDITION_WORDS = [
  "Kubelet",
  "NodeStatus",
  "ScalingActive",
  "ReplicaFailure",
  "Progressing",
  "Remaining",
];

/** `kubectl describe`, one object at a time. */
export const description = formatOf({
  marks: ["Events:", "State:", "Conditions:", "Status:", ...CONDITION_WORDS],
  spanAt(log, index, limit) {
    const text = textAt(log, index);
    if (!KEYS.includes(fieldIn(text).key) && !isConditionRow(text)) return undefined;
    const start = startOf(log, index);
    return { start, end: partsAt(log, start, limit).end };
  },
  read(log, span, inner) {
    const { fieldsEnd, rows } = partsAt(log, span.start, span.end);
    const shaped = objectIn(fieldsIn(log, span.start, fieldsEnd), rows.length > 0);
    if (!shaped) return undefined;

    // A container's start has both a time and an age, which sets the clock.
    const { object, hasSpec, startedAt } = shaped;
    const started = rows.findLast(({ reason }) => reason === "Started") ?? rows[0];
    const now = startedAt ? startedAt + (started?.lastMs ?? 0) : SOME_TIME;
    const involvedObject = {
      kind: kindOf(object).kind,
      name: textIn(object, "metadata", "name") || undefined,
      namespace: textIn(object, "metadata", "namespace") || undefined,
    };
    const events = eventsOf(rows, now).map((event) => ({ ...event, involvedObject }));
    return blockOf(log, span, [{ pasted: { object, events, now, hasSpec } }], inner);
  },
});

/** The fields, and the table of events below them. */
function partsAt(log: Log, start: number, limit: number): Table & { fieldsEnd: number } {
  const { end: fieldsEnd, hasEvents } = endOf(log, start, limit);
  const table = hasEvents ? tableAt(log, fieldsEnd, limit) : undefined;
  // Rows that name their object are the output of another command.
  const isOwn = table && !table.rows.some(({ object }) => object);
  return { fieldsEnd, ...(isOwn ? table : { rows: [], end: fieldsEnd }) };
}
