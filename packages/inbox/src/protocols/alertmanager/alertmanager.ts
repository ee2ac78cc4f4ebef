import { field } from "@failform/runtime/json";
import { readBoundedJson, textOf } from "../../ingest/json.js";
import type { Part } from "../../ingest/parts.js";
import type { Answer, Outcome, Protocol } from "../protocol.js";
import { fromAlert } from "./alert.js";

const MAX_BRACKETS = 100_000;

/** Alertmanager's webhook, version 4. It tries again after a 5xx only, which is what overload is answered with. */
export const alertmanager: Protocol = {
  name: "alertmanager",
  paths: ["/v1/alertmanager"],
  maxBytes: 8 * 2 ** 20,
  *read(body, { query }): Iterable<Part> {
    const read = readBoundedJson(body, MAX_BRACKETS);
    if ("problem" in read) return yield { status: read.status, detail: `the body ${read.problem}` };
    const alerts = field(read.json, "alerts");
    if (!Array.isArray(alerts))
      return yield {
        status: 400,
        detail: "the body has no list of alerts; this route takes Alertmanager's webhook",
      };
    const sender = { source: textOf(query.source) ?? "alertmanager", environment: textOf(query.environment) };
    for (const alert of alerts) yield fromAlert(alert, sender);
  },
  answer({ problem, accepted, duplicates, rejected }: Outcome): Answer {
    return { status: problem ? 400 : 200, body: { detail: problem, accepted, duplicates, rejected } };
  },
};
