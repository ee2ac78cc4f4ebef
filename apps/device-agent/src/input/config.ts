import { resolve } from "node:path";
import { readDocument } from "@failform/cli-kit/files";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { z } from "zod";

export const DEFAULT_GLOBAL_TIMEOUT = 14_400;
export const DEFAULT_OUTPUT_TIMEOUT = 900;

/** An agent's configuration file, read as Python's YAML library reads it. */
export async function readConfig<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  return (await readDocument(path, { yaml: "python" })).parse(schema);
}

/** The server's base URL. Without a scheme it is plain HTTP. */
export function serverUrl(address: string): string {
  return (/^\w+:\/\//.test(address) ? address : `http://${address}`).replace(/\/+$/, "");
}

const text = z.string().min(1, "must not be empty");
// Absolute from the start: commands run in the job's folder, and get these as variables.
const folder = text.transform((path, context) => {
  const absolute = ignoringErrors(() => resolve(path));
  if (!absolute) context.addIssue("is relative to the working folder, which has been deleted");
  return absolute ?? z.NEVER;
});
const command = z.string().default("");
const seconds = z.number().nonnegative("must not be negative");
const described = z.record(
  z.string(),
  z
    .string()
    .nullable()
    .transform((words) => words ?? ""),
);
// Testflinger's example has lists of one-key mappings, and its server takes only a mapping.
const images = z
  .union([described, z.array(described)])
  .nullable()
  .transform((given) => Object.fromEntries([given ?? []].flat().flatMap((names) => Object.entries(names))));
const address = text.refine(
  (value) => /^https?:\/\//i.test(serverUrl(value)) && URL.canParse(serverUrl(value)),
  "must be a host and port, or an http or https URL",
);

/** For `run`, which needs no server. */
export const localConfigSchema = z.strictObject({
  agent_id: text,
  server_address: address.optional(),
  job_queues: z.array(text).optional(),
  identifier: z.string().optional(),
  location: z.string().optional(),
  provision_type: z.string().optional(),
  // With no pause at all, an idle agent would flood its server.
  polling_interval: seconds.transform((pause) => pause || 1).default(10),
  execution_basedir: folder.optional(),
  logging_basedir: folder.default("/tmp/testflinger/logs"),
  results_basedir: folder.default("/tmp/testflinger/results"),
  logging_level: z.string().default("INFO"),
  logging_quiet: z.boolean().default(false),
  setup_command: command,
  provision_command: command,
  firmware_update_command: command,
  test_command: command,
  allocate_command: command,
  reserve_command: command,
  cleanup_command: command,
  global_timeout: seconds.default(DEFAULT_GLOBAL_TIMEOUT),
  output_timeout: seconds.default(DEFAULT_OUTPUT_TIMEOUT),
  output_bytes: z.int().optional(),
  advertised_queues: described.optional(),
  advertised_images: z.record(z.string(), images).optional(),
  offline_after_failures: z.int().positive("must be 1 or more").optional(),
});

export const agentConfigSchema = localConfigSchema.extend({
  server_address: address,
  job_queues: z.array(text).min(1, "must name at least one queue"),
  execution_basedir: folder.default("/tmp/testflinger/run"),
});

export type Config = z.infer<typeof localConfigSchema> & { execution_basedir: string };
export type AgentConfig = z.infer<typeof agentConfigSchema>;
