import { z } from "zod";
import { splitArguments } from "../host/kernel-arguments.js";
import { decodeContents } from "./contents.js";

const text = z.string().nullish();
const flag = z.boolean().nullish();
const ignored = z.unknown().optional();
const unsupported = z.array(z.unknown()).nullish();

const path = z
  .string()
  .regex(/^(?:\/(?!\.\.?(?:\/|$))[^/\0]+)+$/, "must be an absolute path without ., .. or empty parts");
const mode = z
  .int()
  .refine((bits) => bits >= 0 && bits <= 0o777, "must be at most 0777: write 0644 in YAML, or 420 in JSON");
const unitName = z
  .string()
  .regex(
    /^\w[\w:.@\\-]*\.(?:service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$|^-\.(?:mount|slice)$/,
    "must be a unit's name, such as chronyd.service",
  );
const kernelArgument = z
  .string()
  .refine((entry) => entry.split('"').length % 2 === 1, "has a double quote that is not closed")
  .refine(
    (entry) => !splitArguments(entry).some((argument) => /[\0-\x1f]/.test(argument)),
    "has a control character inside an argument",
  );

/** A misspelt field in a user's file must not pass as a match, but an operator may know newer fields. */
export const machineConfigSchema = { strict: schemaWith("strict"), lenient: schemaWith("lenient") };

export type MachineConfig = z.infer<typeof machineConfigSchema.strict>;

// The return type is inferred, as it is the source of `MachineConfig`.
function schemaWith(reading: "strict" | "lenient") {
  const object = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> =>
    reading === "strict" ? z.strictObject(shape) : z.object(shape);

  const hash = z.string().regex(/^sha(?:256|512)-[\da-f]+$/i, "must be sha256-HEX or sha512-HEX");
  const contents = object({
    source: text,
    compression: z.enum(["", "gzip"]).nullish(),
    verification: object({ hash: hash.nullish() }).nullish(),
    httpHeaders: ignored,
  }).transform((given, context) => {
    if (typeof given.source !== "string") return undefined;
    const decoded = given.source === "" ? Buffer.alloc(0) : decodeContents(given);
    if (typeof decoded !== "string") return decoded;
    context.addIssue({ code: "custom", path: ["source"], message: decoded });
    return z.NEVER;
  });
  const owner = object({ id: z.int().min(0).nullish(), name: text }).nullish();
  const file = object({
    path,
    contents: z.preprocess(withoutSpill, contents.nullish()).optional(),
    mode: mode.nullish(),
    user: owner,
    group: owner,
    overwrite: flag,
    append: unsupported,
  });
  const dropin = object({
    name: z.string().regex(/^[^/\0]+\.conf$/, "must be a file name that ends in .conf"),
    contents: text,
  });
  const unit = object({
    name: unitName,
    contents: text,
    enabled: flag,
    mask: flag,
    dropins: z.array(dropin).nullish(),
  });
  const user = z.looseObject({
    name: z.string(),
    sshAuthorizedKeys: z.array(z.string()).nullish(),
    passwordHash: z
      .string()
      .regex(/^[^:\n]*$/, "must not hold a colon or a line break")
      .nullish(),
  });
  const ignition = z.object({
    version: z.string().regex(/^3\.[0-5]\.0$/, "must be an Ignition version from 3.0.0 to 3.5.0"),
    config: z.object({ merge: unsupported, replace: z.object({ source: text }).nullish() }).nullish(),
  });
  const storage = object({
    files: z.array(file).nullish(),
    disks: unsupported,
    filesystems: unsupported,
    raid: unsupported,
    luks: unsupported,
    directories: unsupported,
    links: unsupported,
  });
  const config = object({
    ignition: ignition.nullish(),
    storage: storage.nullish(),
    systemd: object({ units: z.array(unit).nullish() }).nullish(),
    passwd: object({ users: z.array(user).nullish(), groups: unsupported }).nullish(),
    kernelArguments: object({ shouldExist: unsupported, shouldNotExist: unsupported }).nullish(),
  });
  return z.object({
    metadata: z.object({ name: z.string().min(1), labels: z.record(z.string(), z.string()).nullish() }),
    spec: object({
      config: config.nullish(),
      kernelArguments: z.array(kernelArgument).nullish(),
      osImageURL: text,
      baseOSExtensionsContainerImage: text,
      extensions: z.array(z.string()).nullish(),
      fips: flag,
      kernelType: z.enum(["", "default", "realtime", "64k-pages"]).nullish(),
    }),
  });
}

/** In `{source: data:text/plain,abc}` YAML reads the contents as a field, which an error must not name. */
function withoutSpill(contents: unknown): unknown {
  const source: unknown = Reflect.get(Object(contents), "source");
  return typeof source === "string" && /^data:[^,]*$/i.test(source) ? { source } : contents;
}
