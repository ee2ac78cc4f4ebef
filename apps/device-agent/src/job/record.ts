import { randomUUID } from "node:crypto";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { envelopeSchema } from "@failform/error-envelope/schema";
import { z } from "zod";
import { jobId } from "../input/job.js";
import { PHASES } from "../phases.js";

/** How far a job has come: all that a later process needs in order to end it. A stored format. */
export const recordSchema = z.object({
  version: z.literal(1),
  id: jobId,
  /** The job as it was received. */
  job: z.record(z.string(), z.unknown()),
  /** In the environment of every process that the job starts. */
  marker: z.string().min(16),
  /** The phase that has started and not ended. */
  phase: z.enum(PHASES).nullable(),
  statuses: z.partialRecord(z.enum(PHASES), z.int()),
  events: z.array(z.object({ event_name: z.string(), timestamp: z.string(), detail: z.string() })),
  /** The next fragment number of each log. */
  fragments: z.object({ output: z.int(), serial: z.int() }),
  error: envelopeSchema.nullable(),
  /** Why the device could not be recovered. */
  unrecoverable: z.string().nullable(),
  artifactsQueued: z.boolean(),
});

export type JobRecord = z.infer<typeof recordSchema>;

export function newRecord(id: string, job: Record<string, unknown>): JobRecord {
  return {
    version: 1,
    id,
    job,
    marker: randomUUID(),
    phase: null,
    statuses: {},
    events: [],
    fragments: { output: 0, serial: 0 },
    error: null,
    unrecoverable: null,
    artifactsQueued: false,
  };
}

/** The first failure is the job's, and later ones go beside it. */
export function addFailure(record: JobRecord, thrown: unknown): void {
  const { error } = record;
  const failure = toEnvelope(thrown, { stack: false });
  record.error = error
    ? toEnvelope({ ...error, suppressed: [...(error.suppressed ?? []), failure] })
    : failure;
}

export function failuresOf({ error }: JobRecord): Envelope[] {
  return error ? [error, ...(error.suppressed ?? [])] : [];
}

/** What `--json` says of a job beside its status and error. */
export function resultFields({ id, statuses, events }: JobRecord): Record<string, unknown> {
  return { jobId: id, phases: statuses, events };
}
