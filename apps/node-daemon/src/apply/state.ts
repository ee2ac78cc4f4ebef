import { Failure, toEnvelope } from "@failform/error-envelope";
import { z } from "zod";
import { expectationSchema } from "../config/expectation.js";
import type { Tree } from "../host/tree.js";

export const STATE_FOLDER = "/var/lib/failform/node-daemon";
export const STATE_FILE = `${STATE_FOLDER}/state.json`;
/** The machine-config daemon's path, so that runbooks carry over. */
export const FORCE_FILE = "/run/machine-config-daemon-force";

/** A change to the booted deployment's kernel arguments. */
export const stagingSchema = z.object({ add: z.array(z.string()), remove: z.array(z.string()) });
export type Staging = z.infer<typeof stagingSchema>;

const stateSchema = z.object({
  version: z.literal(1),
  /** The config that was applied last. */
  applied: expectationSchema.nullable(),
  /** Tells that config from any other. */
  digest: z.string(),
  /** The paths that it manages. What stood at each before is under `originals/`, if anything did. */
  paths: z.array(z.string()),
  /** The arguments that we added, and so may remove. */
  kernelArguments: z.array(z.string()),
  /** The password hash of `core` before a config set one. */
  originalPassword: z.string().nullable(),
  /** An update that was made, and is not yet verified. */
  update: z
    .object({
      bootId: z.string().nullable(),
      reboot: z.boolean(),
      staged: stagingSchema.nullable(),
      /** Units that had failed before, and so are not its fault. */
      failedUnits: z.array(z.string()),
      /** Whether it is among `failures` already. */
      counted: z.boolean(),
    })
    .nullable(),
  /** The failed tries at one config. */
  failures: z
    .object({
      digest: z.string(),
      count: z.int(),
      first: z.looseObject({}).transform((one) => toEnvelope(one)),
    })
    .nullable(),
});

export type State = z.infer<typeof stateSchema>;

export function readState(tree: Tree): State {
  return (
    readStored(tree, STATE_FILE, stateSchema) ?? {
      version: 1,
      applied: null,
      digest: "",
      paths: [],
      kernelArguments: [],
      originalPassword: null,
      update: null,
      failures: null,
    }
  );
}

/** For a check, which does without it: only root may read the state. */
export function peekState(tree: Tree): State | undefined {
  try {
    return readState(tree);
  } catch {
    return undefined;
  }
}

/** One of our own JSON files. One that cannot be understood stops the work, and is left as it is. */
export function readStored<T>(tree: Tree, path: string, schema: z.ZodType<T>): T | undefined {
  let version: unknown;
  try {
    const text = tree.text(path);
    if (text === undefined) return undefined;
    const value: unknown = JSON.parse(text);
    version = Reflect.get(Object(value), "version");
    return schema.parse(value);
  } catch (error) {
    const fields = { phase: "apply", details: { path } };
    if (typeof version === "number" && version > 1) {
      const message = `${path} has version ${version}, and this daemon knows only version 1`;
      throw new Failure("StateTooNew", message, { ...fields, fault: "user", hint: "upgrade the daemon" });
    }
    // A syntax error quotes the text around it, which may be a file's contents.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : error;
    const hint = "this needs root; if the file is damaged, move it away to start afresh";
    throw new Failure("StateUnreadable", `cannot read ${path}`, { ...fields, cause, hint });
  }
}
