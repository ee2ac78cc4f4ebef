import { z } from "zod";
import { type Envelope, MAX_DEPTH, SIDE_FIELDS } from "./envelope.js";

/** An envelope in transit: a CloudEvents 1.0 structured JSON event. `source` and `id` identify it. */
export interface Report {
  /** The version of CloudEvents. */
  specversion: "1.0";
  /** A receiver ignores one that it has seen from this source. */
  id: string;
  /** The app or service that failed. */
  source: string;
  /** The kind of event, with the version of this format. */
  type: "failform.failure.v1";
  /** When it failed, in RFC 3339. */
  time: string;
  /** The media type of `data`. */
  datacontenttype?: string;
  /** The job, execution, node or release. */
  subject?: string;
  /** Such as `production`. */
  environment?: string;
  /** The build of the source that was running. */
  release?: string;
  /** The host. */
  instance?: string;
  /** The W3C trace context of the work that failed. */
  traceparent?: string;
  /** In CI, the commit that the run was for. */
  commit?: string;
  /** In CI, the page of the run. */
  runurl?: string;
  /** Of an alert, the page that says what to do. */
  runbookurl?: string;
  /** Of an alert, the page of the query that raised it. */
  generatorurl?: string;
  /** Nothing caught the failure, and it ended the process. */
  crashed?: boolean;
  /** How many failures it stands for, itself included. Absent means 1. The other fields are the first one's. */
  count?: number;
  /** When the last of them happened. */
  lasttime?: string;
  /** A JSON array of at most 10 of their distinct subjects. */
  subjects?: string;
  /** The failure. */
  data: Envelope;
}

/** What a recovery and a change have in common with a report. */
type Attributes = Pick<
  Report,
  | "specversion"
  | "id"
  | "source"
  | "datacontenttype"
  | "environment"
  | "release"
  | "instance"
  | "traceparent"
  | "commit"
  | "runurl"
>;

/** Says that a subject of this source and environment is well, or gone. */
export interface Recovery extends Attributes {
  /** The kind of event, with the version of this format. */
  type: "failform.recovery.v1";
  /** When it was seen to be well, in RFC 3339. */
  time: string;
  /** As its failures named it. */
  subject: string;
  /** How it ended. */
  data?: { message?: string };
}

/** Says that something was changed, as by a rollout. */
export interface Change extends Attributes {
  /** The kind of event, with the version of this format. */
  type: "failform.change.v1";
  /** When it was changed, in RFC 3339. */
  time: string;
  /** What was changed. */
  subject?: string;
  /** What the change was. */
  data: { message: string };
}

const text = z.string().min(1);
const time = z.iso.datetime({ offset: true });

const origin = {
  environment: text.optional(),
  release: text.optional().describe("The build of the source that was running."),
  instance: text.optional().describe("The host."),
  traceparent: text.optional(),
  commit: text.optional().describe("In CI, the commit that the run was for."),
  runurl: text.optional().describe("In CI, the page of the run."),
};

const level: z.ZodType<Envelope> = z
  .looseObject({
    name: text.describe("The stable kind that code matches on."),
    message: text.describe("What happened at this level."),
    cause: z.lazy(() => level.nullable()).describe("What is known to have caused it."),
    phase: z.string().nullable().describe("The step that was running."),
    code: z.string().optional().describe("The native code, such as ECONNREFUSED."),
    retryable: z
      .boolean()
      .optional()
      .describe("Whether the same attempt may work later. Absent when unknown."),
    fault: z.string().optional().describe("Who has to act: user, infrastructure or internal."),
    hint: z.string().optional().describe("What to try next."),
    guessed: z
      .literal(true)
      .optional()
      .describe("On a root cause that was picked on weak evidence. Its possibleCause is the next best."),
    culprit: z
      .string()
      .optional()
      .describe("On a root cause with a code, the one thing at fault, such as db:5432."),
    groupKey: z
      .string()
      .optional()
      .describe("Failures with the same key are one cause. The outermost counts."),
    details: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])).optional(),
    excerpt: z.string().optional().describe("The log lines that show it."),
    excerptLine: z.number().optional().describe("Which line of the excerpt says it, from 1."),
    stack: z.string().optional().describe("Frames only."),
    errors: z
      .array(z.lazy(() => level))
      .optional()
      .describe("The members, most important first."),
    suppressed: z
      .array(z.lazy(() => level))
      .optional()
      .describe("What else failed while handling it."),
    possibleCause: z
      .lazy(() => level)
      .optional()
      .describe("Correlated, not proven."),
    omitted: z.record(z.string(), z.number()).optional().describe("What was cut to fit, by field."),
  })
  .meta({
    title: "Failform envelope",
    description: `One failure. Envelopes nest at most ${MAX_DEPTH} deep.`,
  });

/**
 * Validates an envelope from outside, and keeps the fields that it does not know.
 *
 * @example
 * const envelope = envelopeSchema.parse(JSON.parse(text));
 */
export const envelopeSchema: z.ZodType<Envelope> = z.preprocess((value, context) => {
  // First, because zod's parser would overflow the stack on very deep input.
  if (!isTooDeep(value, MAX_DEPTH)) return value;
  context.addIssue({ code: "custom", message: `envelopes nest at most ${MAX_DEPTH} deep` });
  return z.NEVER;
}, level);

/** Validates a report from outside, and keeps the attributes that it does not know. */
export const reportSchema: z.ZodType<Report> = z
  .looseObject({
    specversion: z.literal("1.0"),
    id: text,
    source: text.describe("The app or service that failed. With id, it identifies the report."),
    type: z.literal("failform.failure.v1"),
    time,
    datacontenttype: text.optional(),
    subject: text.optional().describe("The job, execution, node or release."),
    ...origin,
    runbookurl: text.optional().describe("Of an alert, the page that says what to do."),
    generatorurl: text.optional().describe("Of an alert, the page of the query that raised it."),
    crashed: z.boolean().optional().describe("Nothing caught the failure, and it ended the process."),
    count: z
      .int32()
      .min(1)
      .optional()
      .describe("How many failures it stands for, itself included. Absent means 1."),
    lasttime: time.optional().describe("When the last of them happened."),
    subjects: text.optional().describe("A JSON array of at most 10 of their distinct subjects."),
    data: envelopeSchema,
  })
  .meta({ title: "Failform report", description: "An envelope in transit, as a CloudEvents 1.0 event." });

const event = {
  specversion: z.literal("1.0"),
  id: text,
  source: text.describe("The app or service that says so. With id, it identifies the event."),
  time,
  datacontenttype: text.optional(),
  ...origin,
};

/** Validates a recovery from outside, and keeps the attributes that it does not know. */
export const recoverySchema: z.ZodType<Recovery> = z
  .looseObject({
    ...event,
    type: z.literal("failform.recovery.v1"),
    subject: text.describe("What is well again, as its failures named it."),
    data: z.looseObject({ message: text.optional().describe("How it ended.") }).optional(),
  })
  .meta({ title: "Failform recovery", description: "A subject is well again, as a CloudEvents 1.0 event." });

/** Validates a change from outside, and keeps the attributes that it does not know. */
export const changeSchema: z.ZodType<Change> = z
  .looseObject({
    ...event,
    type: z.literal("failform.change.v1"),
    subject: text.optional().describe("What was changed."),
    data: z.looseObject({ message: text.describe("What the change was.") }),
  })
  .meta({ title: "Failform change", description: "Something was changed, as a CloudEvents 1.0 event." });

function isTooDeep(value: unknown, room: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (room === 0) return true;
  return ["cause", ...SIDE_FIELDS]
    .flatMap((field): unknown => Reflect.get(value, field))
    .some((below) => isTooDeep(below, room - 1));
}
