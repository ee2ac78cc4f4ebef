import { z } from "zod";
import { splitArguments } from "../host/kernel-arguments.js";
import { ignition2, translate } from "./ignition-2.js";
import { type Ignition, ignition3 } from "./ignition-3.js";
import { knownFields } from "./ignition-fields.js";

const kernelArgument = z
  .string()
  .refine((entry) => entry.split('"').length % 2 === 1, "has a double quote that is not closed")
  .refine(
    (entry) => !splitArguments(entry).some((argument) => /[\0-\x1f]/.test(argument)),
    "has a control character inside an argument",
  );

const byMajorVersion = z.discriminatedUnion("major", [
  ignition2.extend({ major: z.literal(2) }),
  ignition3.extend({ major: z.literal(3) }),
]);
const ignition = z
  .looseObject({})
  .transform((given): unknown => {
    const { known, major } = knownFields(given);
    return Object.assign({ major }, known);
  })
  .pipe(byMajorVersion)
  .transform((read): Ignition => (read.major === 2 ? translate(read) : read));

export const metadataSchema = z.object({
  metadata: z.object({ name: z.string().min(1), labels: z.record(z.string(), z.string()).nullish() }),
});

/** A user's file is held to the fields of `spec`, as kubectl holds it. An operator may be newer than we are. */
export const machineConfigSchema = {
  strict: schemaWith(z.strictObject, /^(?:2\.[0-2]|3\.[0-6])\.0$/),
  lenient: schemaWith(z.object, /^(?:2\.[0-2]|3\.\d+)\.0$/),
};

export type MachineConfig = z.infer<typeof machineConfigSchema.strict>;

// The return type is inferred, as it is the source of `MachineConfig`.
function schemaWith(
  object: <Shape extends z.ZodRawShape>(shape: Shape) => z.ZodObject<Shape>,
  versions: RegExp,
) {
  const config = ignition.refine((read) => !read.ignition || versions.test(read.ignition.version), {
    path: ["ignition", "version"],
    error: "must be an Ignition version: 2.0.0 to 2.2.0, or 3.0.0 to 3.6.0",
  });
  const spec = object({
    config: config.nullish(),
    kernelArguments: z.array(kernelArgument).nullish(),
    osImageURL: z.string().nullish(),
    baseOSExtensionsContainerImage: z.string().nullish(),
    extensions: z.array(z.string()).nullish(),
    fips: z.boolean().nullish(),
    kernelType: z.enum(["", "default", "realtime", "64k-pages"]).nullish(),
  });
  return metadataSchema.extend({ spec: z.preprocess((given) => given ?? {}, spec) });
}
