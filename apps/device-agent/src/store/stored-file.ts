import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { Failure } from "@failform/error-envelope";
import { z } from "zod";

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
      throw new Failure("StateTooNew", `${path} was written by a later version of the agent`, {
        fault: "infrastructure",
        hint: "run that version until it has sent everything",
      });
    }
    renameSync(path, `${path}.damaged`);
    onDamage(
      new Failure("StateDamaged", `cannot read ${path}, now kept as .damaged`, {
        cause,
        fault: "infrastructure",
      }),
    );
    return undefined;
  }
}

/** Whole or not at all. With `flush`, it also outlasts a power cut. Gives the failure, and never throws. */
export function writeStored(path: string, value: { version: 1 }, flush = false): Failure | undefined {
  const draft = `${path}.tmp`;
  try {
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flush });
    renameSync(draft, path);
    return undefined;
  } catch (cause) {
    removeStored(draft);
    return new Failure("StateNotSaved", "cannot save the agent's state, which is now only in memory", {
      cause,
      fault: "infrastructure",
      hint: "free some space in results_basedir",
    });
  }
}

/** A disk that has gone read-only must not stop the agent. At worst, something is sent twice. */
export function removeStored(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {}
}
