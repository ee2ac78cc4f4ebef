import { randomUUID } from "node:crypto";
import { z } from "zod";
import { readSamples } from "../samples.js";
import { textOf } from "./json.js";

export const FAILURE = "failform.failure.v1";
export const RECOVERY = "failform.recovery.v1";
const CHANGE = "failform.change.v1";

// The deepest envelope that a writer may write, 32 levels of `errors`, fits under this.
const MAX_JSON_DEPTH = 80;
const MAX_ATTRIBUTES = 32;
export const MAX_IDENTIFIER_LENGTH = 256;
// The largest integer of CloudEvents.
const MAX_COUNT = 2 ** 31 - 1;
const NOT_A_COUNT = `must be a whole number from 1 to ${MAX_COUNT}`;
const NO_SUBJECT = "must name what has recovered";
const NOT_SAMPLES = "must be a string that holds a JSON list of strings";

const identifier = z
  .string()
  .min(1)
  .max(MAX_IDENTIFIER_LENGTH)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must not hold control characters");

const time = z.iso
  .datetime({ offset: true, error: "give a time with its zone, such as 2026-01-31T12:00:00Z" })
  .nullish();

// A header or a query can only give it as text.
const count = z.preprocess(
  (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
  z
    .number(NOT_A_COUNT)
    .refine((value) => Number.isInteger(value) && value >= 1 && value <= MAX_COUNT, NOT_A_COUNT),
);

const samples = z.string(NOT_SAMPLES).transform(readSamples).pipe(z.array(z.string(), NOT_SAMPLES));

const attributes = z.object({
  specversion: z.literal("1.0"),
  id: identifier,
  source: identifier,
  time,
  subject: z.string().nullish(),
  environment: z.string().nullish(),
  instance: z.string().nullish(),
  traceparent: z.string().nullish(),
  datacontenttype: z.string().nullish(),
});

// Lenient, as `toEnvelope` is: a script's `{"message": "…"}` is better kept than refused.
const reportSchema = attributes.extend({
  type: z.literal(FAILURE, `must be ${FAILURE}, ${RECOVERY} or ${CHANGE}`),
  count: count.nullish(),
  lasttime: time,
  subjects: samples.nullish(),
  data: z.custom(messageOf, "must be an envelope, with a message that is not empty"),
});

const recoverySchema = attributes.extend({
  type: z.literal(RECOVERY),
  subject: z.string(NO_SUBJECT).regex(/[^\s\p{Cc}]/u, NO_SUBJECT),
  data: z.unknown().optional(),
});

const changeSchema = attributes.extend({
  type: z.literal(CHANGE),
  data: z.custom(messageOf, "must have a message that is not empty"),
});

const EVENT_SCHEMAS = new Map<unknown, typeof recoverySchema | typeof changeSchema>([
  [RECOVERY, recoverySchema],
  [CHANGE, changeSchema],
]);

export type IncomingReport = z.infer<typeof reportSchema> & Record<string, unknown>;
export type IncomingEvent = z.infer<typeof recoverySchema | typeof changeSchema> & Record<string, unknown>;
export type Incoming = IncomingReport | IncomingEvent;

/** An item that was not taken, named as well as it can be. */
export interface Rejection {
  detail: string;
  id?: string;
  source?: string;
}

/** Reads a report or an event, or the bare data of one, whose attributes then come from `defaults`. */
export function readItem(item: unknown, defaults: Record<string, unknown>): { report: Incoming } | Rejection {
  if (!isObject(item)) return { detail: "expected a report or an envelope, as a JSON object" };
  const isWhole = "specversion" in item;
  // A recovery that lacks `specversion` must not pass for an envelope.
  const isSketch = !isWhole && EVENT_SCHEMAS.has(item.type);
  const isBare = !isWhole && !isSketch && ("message" in item || !("data" in item));
  const event: Record<string, unknown> =
    isBare || isSketch
      ? {
          specversion: "1.0",
          id: randomUUID(),
          source: "unknown",
          type: FAILURE,
          ...defaults,
          ...(isBare ? { data: item } : item),
        }
      : item;
  let detail = `it nests more than ${MAX_JSON_DEPTH} deep`;
  if (!isDeeper(event, MAX_JSON_DEPTH)) {
    const { data: report, error } = (EVENT_SCHEMAS.get(event.type) ?? reportSchema).safeParse(event);
    if (report) return { report: withExtensions(report, event) };
    detail = error.issues
      .map(
        ({ path: [name], message }) => `${isBare && name === "data" ? "it" : `${String(name)}:`} ${message}`,
      )
      .join("; ");
  }
  return { detail, id: identifier.safeParse(item.id).data, source: identifier.safeParse(item.source).data };
}

/** Not left to zod, which would copy them all, however many there are. */
function withExtensions(report: Incoming, event: Record<string, unknown>): Incoming {
  for (const name of Object.keys(event).slice(0, MAX_ATTRIBUTES)) {
    if (!Object.hasOwn(report, name) && /^[a-z\d]{1,40}$/.test(name)) report[name] = event[name];
  }
  return report;
}

export function messageOf(data: unknown): string | undefined {
  return isObject(data) ? textOf(data.message) : undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isDeeper(value: unknown, room: number): boolean {
  if (Array.isArray(value)) return room === 0 || value.some((inner) => isDeeper(inner, room - 1));
  if (!isObject(value)) return false;
  // On a very wide object, `Object.values` takes several times as long.
  return room === 0 || Object.keys(value).some((key) => isDeeper(value[key], room - 1));
}
