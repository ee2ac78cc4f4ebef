// What a container or a local program is given, and what is made of how it ends.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { explain } from "@failform/diagnose";
import { type Envelope, rootCause } from "@failform/error-envelope";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { asText, fieldOf, isObject, type Json, parseJson } from "../data/json.js";
import { type Evidence, StateError } from "../failures/state-error.js";
import type { Task } from "../engine/task.js";

export interface Exit {
  /** Such as `the container exited with code 1`. */
  message: string;
  /** Both streams, not masked. */
  log: string;
  /** What it wrote to `FAILFORM_ERROR_FILE`. */
  reported: Envelope | null | undefined;
  details: Evidence["details"];
}

/** Gives the file's path. */
export type WriteFile = (name: string, text: string) => Promise<string>;

const EXPLAINED_CHARACTERS = 2 ** 18;
const MAY_BE_CUT_BYTES = 2 ** 22;

/** Each top-level field of the input is a variable. */
export function environmentOf({ input }: Task): [name: string, value: string][] {
  return Object.entries(isObject(input) ? input : {}).map(([name, value]) => {
    const text = value === null ? "" : asText(value);
    if (/^[^=\0]+$/.test(name) && !text.includes("\0")) return [name, text];
    const message = `the input's field ${JSON.stringify(name)} cannot be an environment variable`;
    throw StateError.mistake(
      "States.TaskFailed",
      message,
      "a name cannot be empty or hold =, and nothing can hold NUL",
    );
  });
}

/** Gives a function that writes files which only this user can reach, and which go when the attempt ends. */
export async function privateFiles(task: Task): Promise<WriteFile> {
  const fail = (cause: unknown): never => {
    throw new StateError("States.TaskFailed", "the task's files could not be written", {
      cause,
      fault: "infrastructure",
    });
  };
  const folder = await mkdtemp(resolve(tmpdir(), "failform-task-")).catch(fail);
  task.defer(() => rm(folder, { recursive: true, force: true }));
  return async (name, text) => {
    const path = join(folder, name);
    await writeFile(path, text, { mode: 0o600 }).catch(fail);
    return path;
  };
}

/** The last line that is not empty, if it is JSON. */
export function resultOf(log: string): Json | undefined {
  const line = lastLineOf(log);
  const result = parseJson(line);
  // Only a log's end is kept. Passing the input through for a result that lost its start would be a false success.
  if (result === undefined && /[}\]"]/.test(line.slice(-1)) && Buffer.byteLength(line) > MAY_BE_CUT_BYTES)
    throw StateError.mistake(
      "States.DataLimitExceeded",
      "the task's last line is too long to be read as its result",
      "store the data elsewhere, and print where it is",
    );
  return result;
}

function lastLineOf(log: string): string {
  const text = log.trimEnd();
  return text.slice(text.lastIndexOf("\n") + 1);
}

/** The last line names the failure if it is an error object. Otherwise the log has to explain it. */
export function failureOf(task: Task, { message, log, reported, details }: Exit): StateError {
  const last = parseJson(lastLineOf(log));
  const name = fieldOf(last, "Error");
  if (typeof name === "string" && name !== "")
    return new StateError(name, fieldOf(last, "Cause") ?? null, { cause: reported, details });

  const { possibleCause, excerpt } = evidenceIn(task, log);
  const cause = reported ?? possibleCause;
  const why = cause ? rootCause(cause).message : excerpt?.slice(excerpt.lastIndexOf("\n") + 1);
  const evidence = { cause, details, excerpt: cause ? undefined : excerpt };
  const error = new StateError("States.TaskFailed", why ? `${message}: ${why}` : message, evidence);
  return Object.assign(error, { alias: "ContainerFailed" });
}

/** For work that was stopped: what it printed may or may not be why it took so long. */
export function interruption(task: Task, log: string, details: Evidence["details"]): StateError {
  return new StateError(null, null, { ...evidenceIn(task, log), details });
}

function evidenceIn({ secrets }: Task, log: string): { possibleCause?: Envelope; excerpt?: string } {
  const text = sanitize(log, secrets.values).slice(-EXPLAINED_CHARACTERS).trimEnd();
  if (text === "") return {};
  const explained = explain(text);
  if (explained.name !== "NoCauseFound") return { possibleCause: explained };
  return {
    excerpt: text
      .split("\n")
      .slice(-10)
      .map((line) => shorten(line, 300))
      .join("\n"),
  };
}
