import type { Source } from "@failform/cli-kit/files";
import { type Failure, toError } from "@failform/error-envelope";
import { z } from "zod";
import { fromInputError } from "../failures/from-input.js";
import { failures } from "../failures/table.js";
import { secrets } from "../input/job.js";

/** Names that go on ssh's command line, where a leading dash would make an option of them. */
export const userName = z
  .string()
  .regex(/^\w[\w.-]*$/, "must be a user name: letters, digits, dots and dashes");
export const hostName = z.string().regex(/^[\w:][\w.:%-]*$/, "must be a host name or an address");

/** A lab's list of commands. */
export const script = z
  .union([z.array(z.string()), z.string()])
  .nullish()
  .transform((commands) => [commands ?? []].flat());

/** The agent acts on these before a connector runs. */
export const AGENTS_OPTIONS = { skip: z.boolean().nullish(), attachments: z.unknown().optional() };

export const testDataSchema = z.strictObject({
  ...AGENTS_OPTIONS,
  test_cmds: z.union([z.string(), z.array(z.string()).min(1, "must not be empty")]).optional(),
  test_username: userName.default("ubuntu"),
  test_password: z.string().default("ubuntu"),
  secrets: secrets.default({}),
});

/** Keys that the schema does not name are left alone: a device's file also serves other programs. */
export function readDevice<T>(device: Source, schema: z.ZodType<T>): T {
  try {
    return device.parse(schema);
  } catch (error) {
    throw toError(fromInputError("InvalidDeviceConfig", error));
  }
}

/** A section of the job. An option that the schema does not name is refused, by name. */
export function readOptions<Schema extends z.ZodObject>(
  job: Source,
  section: string,
  schema: Schema,
): z.output<Schema> {
  const source = job.at(section);
  const unknown = Object.keys(source.value ?? {}).filter((key) => !Object.hasOwn(schema.shape, key));
  if (unknown.length > 0 && typeof source.value === "object") {
    const known = Object.keys(schema.shape).join(", ");
    throw unsupported(unknown.map((key) => `${section}.${key}`).join(", "), `the options here are ${known}`);
  }
  try {
    // Through the whole job, so that a problem names the section too.
    const options = z.preprocess((value) => value ?? {}, schema);
    job.parse(z.object({ [section]: options }));
    return source.parse(options);
  } catch (error) {
    throw toError(fromInputError("InvalidJob", error));
  }
}

export function unsupported(option: string, hint: string): Failure {
  return failures.error("UnsupportedOption", `this connector does not implement ${option}`, { hint });
}

/** Leniently, since they must be masked even in the complaint about a bad job. */
export function readSecrets(job: Source): string[] {
  return Object.values(job.at("test_data", "secrets").withText(() => true).value ?? {}).map(String);
}
