import { textAt as textIn } from "@failform/kube-rules/health/fields";
import type { Format } from "../../format.js";
import { blockOf } from "../block.js";
import { eventsOf, SOME_TIME } from "../events/events.js";
import { tableAt } from "../events/table.js";
import { textAt } from "../lines.js";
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
export const description: Format = {
  marks: ["Events:", "State:", "Conditions:", "Status:", ...CONDITION_WORDS],
  blockAt(log, index, inner) {
    const text = textAt(log, index);
    if (!KEYS.includes(fieldIn(text).key) && !isConditionRow(text)) return undefined;
    const start = startOf(log, index);
    const { end: fieldsEnd, hasEvents } = endOf(log, start);
    const table = hasEvents ? tableAt(log, fieldsEnd) : { rows: [], end: fieldsEnd };
    // Rows that name their object are the output of another command.
    const { rows, end } = table.rows.some(({ object }) => object) ? { rows: [], end: fieldsEnd } : table;
    const shaped = end > index ? objectIn(fieldsIn(log, start, fieldsEnd), rows.length > 0) : undefined;
    if (!shaped) return undefined;

    // A container's start has both a time and an age, which sets the clock.
    const { object, hasSpec, startedAt } = shaped;
    const started = rows.findLast(({ reason }) => reason === "Started") ?? rows[0];
    const now = startedAt ? startedAt + (started?.lastMs ?? 0) : SOME_TIME;
    const involvedObject = {
      kind: textIn(object, "kind"),
      name: textIn(object, "metadata", "name") || undefined,
      namespace: textIn(object, "metadata", "namespace") || undefined,
    };
    const events = eventsOf(rows, now).map((event) => ({ ...event, involvedObject }));
    return blockOf(log, { start, end }, [{ pasted: { object, events, now, hasSpec } }], inner);
  },
};
