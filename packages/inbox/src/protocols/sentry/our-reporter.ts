import { field } from "@failform/runtime/json";
import { messageOf } from "../../ingest/incoming.js";
import { listOf, textOf } from "../../ingest/json.js";
import { type SentryEvent, tagOf } from "./fields.js";

const OUR_FINGERPRINT = /^\d:[\da-f]{16}$/;

/** If our own reporter wrote the event, the parts of its report that Sentry has no field for. */
export function fromOurReporter(event: SentryEvent, extra: unknown): Record<string, unknown> | undefined {
  const [data, source] = [field(extra, "envelope"), tagOf(event, "source")];
  if (!OUR_FINGERPRINT.test(event.fingerprint.join()) || !messageOf(data) || !source) return undefined;
  const subjects = listOf(field(extra, "subjects")).filter(textOf);
  return {
    source,
    subject: tagOf(event, "subject"),
    commit: tagOf(event, "commit"),
    runurl: field(extra, "runurl"),
    count: field(extra, "count"),
    lasttime: field(extra, "lasttime"),
    subjects: subjects.length > 0 ? JSON.stringify(subjects) : undefined,
    data,
  };
}
