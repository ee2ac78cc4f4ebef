import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import type { Failure } from "@failform/error-envelope";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { replaceFileSync } from "@failform/runtime/replace-file";
import { z } from "zod";
import { failures } from "../failures/table.js";

const laterVersion = z.object({ version: z.number().gt(1) });

/** Undefined when there is no such file. One that is damaged is set aside, and `onDamage` is told. */
export function readStored<T>(
  path: string,
  schema: z.ZodType<T>,
  onDamage: (problem: Failure) => void,
): T | undefined {
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, "utf8");
  let value: unknown;
  try {
    value = JSON.parse(text);
    return schema.parse(value);
  } catch (cause) {
    if (laterVersion.safeParse(value).success) {
      throw failures.error("StateTooNew", `${path} was written by a later version of the agent`, {
        hint: "run that version until it has sent everything",
      });
    }
    renameSync(path, `${path}.damaged`);
    onDamage(failures.error("StateDamaged", `cannot read ${path}, now kept as .damaged`, { cause }));
    return undefined;
  }
}

/** Whole or not at all. With `flush`, it also outlasts a power cut. Gives the failure, and never throws. */
export function writeStored(path: string, value: { version: 1 }, flush = false): Failure | undefined {
  try {
    replaceFileSync(path, JSON.stringify(value), { flush });
    return undefined;
  } catch (cause) {
    return failures.error("StateNotSaved", "cannot save the agent's state, which is now only in memory", {
      cause,
      hint: "free some space in results_basedir",
    });
  }
}

/** A disk that has gone read-only must not stop the agent. At worst, something is sent twice. */
export function removeStored(path: string): void {
  ignoringErrors(() => rmSync(path, { force: true }));
}
