import type { Envelope } from "@failform/error-envelope";
import { isObject, RECOVERY } from "../../ingest/incoming.js";
import { textOf } from "../../ingest/json.js";
import type { Part } from "../../ingest/parts.js";
import { TARGET_DOWN } from "../../store/mentions.js";
import { idFrom, reportOf, timeAt } from "../attributes.js";
import { groupKeyOf, type Labels, labelsOf, subjectOf } from "./labels.js";
import { downTarget } from "./target.js";

interface Sender {
  source: string;
  environment: string | undefined;
}

/** A firing alert is a report, and a resolved one a recovery. Either has the same id each time that it is sent. */
export function fromAlert(alert: unknown, { source, environment }: Sender): Part {
  if (!isObject(alert)) return { detail: "an alert must be a JSON object" };
  const { status } = alert;
  if (status !== "firing" && status !== "resolved")
    return { detail: "an alert's status must be firing or resolved" };
  const labels = labelsOf(alert.labels);
  if (Object.keys(labels).length === 0) return { detail: "an alert must have labels" };
  const [startsAt, endsAt] = [alert.startsAt, alert.endsAt].map((time) =>
    timeAt(Date.parse(textOf(time) ?? "")),
  );
  const attributes = {
    id: idFrom(labels, startsAt, environment),
    source,
    subject: subjectOf(labels),
    environment: environment ?? labels.environment ?? labels.env,
  };
  if (status === "resolved")
    return { item: { ...reportOf({ ...attributes, time: endsAt }, undefined), type: RECOVERY } };

  const annotations = labelsOf(alert.annotations);
  const runbookurl = annotations.runbook_url ?? annotations.runbook;
  const generatorurl = textOf(alert.generatorURL);
  const data = {
    ...envelopeOf(labels, annotations, downTarget(labels, generatorurl)),
    hint: runbookurl && `See the runbook: ${runbookurl}`,
  };
  return {
    item: reportOf(
      { ...attributes, time: startsAt, instance: labels.instance, runbookurl, generatorurl },
      data,
    ),
  };
}

function envelopeOf(labels: Labels, annotations: Labels, target: string | undefined): Envelope {
  const { alertname: name = "Alert", ...details } = labels;
  const { summary, description, message, runbook_url: _, runbook: __, ...notes } = annotations;
  const [headline = `${subjectOf(labels)} is firing`, ...more] = new Set(
    [summary, description, message].filter(Boolean),
  );
  return {
    name,
    message: headline,
    cause: null,
    phase: "alert",
    code: target && TARGET_DOWN,
    groupKey: groupKeyOf(labels),
    details: { ...notes, ...details, ...(target && { target }) },
    excerpt: more.join("\n"),
  };
}
