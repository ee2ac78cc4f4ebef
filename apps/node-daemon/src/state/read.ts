import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import type { z } from "zod";
import { failures } from "../failures/table.js";
import type { Tree } from "../host/tree.js";
import { STATE_FILE, type State, stateSchema } from "./state.js";
import { upgraded } from "./upgrade.js";

export function readState(tree: Tree): State {
  const stored = readStored(tree, STATE_FILE, stateSchema);
  if (stored?.credentials) return { ...stored, credentials: stored.credentials };
  if (stored) return upgraded(tree, stored);
  const nothing = { applied: null, digest: "", originalPassword: null, update: null, failures: null };
  return {
    ...stateSchema.parse({ version: 1, paths: [], kernelArguments: [], ...nothing }),
    credentials: [],
  };
}

/** For a check, which does without it: only root may read the state. */
export function peekState(tree: Tree): State | undefined {
  return ignoringErrors(() => readState(tree));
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
    const details = { path };
    if (typeof version === "number" && version > 1) {
      const message = `${path} has version ${version}, and this daemon knows only version 1`;
      throw failures.error("StateTooNew", message, { details, hint: "upgrade the daemon" });
    }
    // A syntax error quotes the text around it, which may be a file's contents.
    const cause = error instanceof SyntaxError ? "it is not valid JSON" : error;
    const hint = "this needs root; if the file is damaged, move it away to start afresh";
    throw failures.error("StateUnreadable", `cannot read ${path}`, { details, cause, hint });
  }
}
