import { parseDuration } from "@failform/cli-kit";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { z } from "zod";

// The server takes a number in quotes too.
const digits = z.string().regex(/^\d+$/, "must be a number of seconds").transform(Number);
const seconds = z.union([z.number().nonnegative("must not be negative"), digits]);

/** It names a folder and is part of URLs. */
export const jobId = z.string().regex(/^\w[\w.-]{0,127}$/, "must be letters, digits, dots and dashes");

/** Seconds, or text such as `1h30m` or `2 hours`. */
export const duration = z.union([z.number().nonnegative(), z.string()]).transform((value, context) => {
  if (typeof value === "number") return value;
  const short = value.toLowerCase().replace(/\s|(?<=[dhms])(?:ay|our|in(?:ute)?|ec(?:ond)?)s?/g, "");
  const ms = ignoringErrors(() => parseDuration(short));
  if (ms === undefined) context.addIssue("must be seconds, or a duration such as 1h30m");
  return ms === undefined ? z.NEVER : Math.ceil(ms / 1000);
});

// Secrets enter the environment of the lab's own command, where these would run a job's code.
const LOADER_VARIABLE =
  /^(?:PATH|HOME|DOCKER_HOST|IFS|ENV|BASH_ENV|SHELLOPTS|PS4|LD_\w+|NODE_OPTIONS|PYTHON(?:PATH|HOME|USERBASE)|FAILFORM_\w+)$/;

export const secrets = z.record(z.string(), z.string()).superRefine((values, context) => {
  for (const name of Object.keys(values)) {
    if (/^[A-Za-z_]\w*$/.test(name) && !LOADER_VARIABLE.test(name)) continue;
    context.addIssue({ code: "custom", path: [name], message: "cannot be the name of a secret" });
  }
});

const section = z.looseObject({});

/** What the agent reads of a job. Later servers may add fields, which go on to the connector. */
export const jobSchema = z.looseObject({
  job_queue: z.string().min(1, "must not be empty"),
  job_id: jobId.optional(),
  parent_job_id: z.string().optional(),
  job_status_webhook: z.string().nullish(),
  attachments_status: z.string().optional(),
  global_timeout: seconds.optional(),
  output_timeout: seconds.optional(),
  provision_data: section.nullish(),
  firmware_update_data: section.nullish(),
  test_data: section.extend({ secrets: secrets.optional() }).nullish(),
  allocate_data: section.nullish(),
  reserve_data: section.extend({ timeout: duration.nullish() }).nullish(),
});

/** A job file meets no server, so the fields that a server would refuse are refused here. */
export const jobFileSchema = z.strictObject({
  ...jobSchema.shape,
  name: z.string().optional(),
  tags: z.array(z.string()).optional(),
  job_priority: z.int().optional(),
  exclude_agents: z.array(z.string()).optional(),
  debug: z.boolean().optional(),
  allocation_timeout: seconds.optional(),
  started_at: z.unknown().optional(),
  client_id: z.string().optional(),
});

export type Job = z.infer<typeof jobSchema>;

export function secretsOf(job: Job): string[] {
  return Object.values(job.test_data?.secrets ?? {}).filter(Boolean);
}
