// How a container or a local program ended.

import { explain } from "@failform/diagnose";
import { type Envelope, rootCause } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { lastLines } from "@failform/runtime/words";
import type { Secrets } from "../credentials/secrets.js";
import { fieldOf, lastLineOf, parseJson } from "../data/json.js";
import { type Evidence, StateError } from "./state-error.js";

export interface Exit {
  /** Both streams, not masked. */
  log: string;
  /** What it wrote to `FAILFORM_ERROR_FILE`. */
  reported?: Envelope | null;
  details: Evidence["details"];
  secrets: Secrets;
}

const EXPLAINED_CHARACTERS = 2 ** 18;

export function fromContainerExit(exitCode: number, exit: Exit): StateError {
  const details = { ...exit.details, exitCode };
  return fromExit(`the container exited with code ${exitCode}`, { ...exit, details });
}

export function fromProgram(error: Envelope, exit: Omit<Exit, "details">): StateError {
  const { name, message, details } = error;
  if (name === "CommandCancelled") return fromStop({ ...exit, details: { command: details?.command } });
  return name === "CommandFailed" ? fromExit(message, { ...exit, details }) : StateError.fromEnvelope(error);
}

/** For work that was stopped: what it printed may or may not be why it took so long. */
export function fromStop(exit: Exit): StateError {
  return StateError.seenBeforeStop({ ...evidenceIn(exit), details: exit.details });
}

/** The last line names the failure if it is an error object. Otherwise the log has to explain it. */
function fromExit(message: string, exit: Exit): StateError {
  const { reported, details } = exit;
  const last = parseJson(lastLineOf(exit.log));
  const name = fieldOf(last, "Error");
  if (typeof name === "string" && name !== "")
    return StateError.namedElsewhere(name, fieldOf(last, "Cause") ?? null, { cause: reported, details });

  const { possibleCause, excerpt } = evidenceIn(exit);
  const cause = reported ?? possibleCause;
  const why = cause ? rootCause(cause).message : excerpt && lastLineOf(excerpt);
  const evidence = { cause, details, excerpt: cause ? undefined : excerpt };
  const error = StateError.of("States.TaskFailed", why ? `${message}: ${why}` : message, evidence);
  error.alias = "ContainerFailed";
  return error;
}

function evidenceIn({ log, secrets }: Exit): { possibleCause?: Envelope; excerpt?: string } {
  const text = sanitize(log, secrets.values).slice(-EXPLAINED_CHARACTERS).trimEnd();
  if (text === "") return {};
  const explained = explain(text);
  return explained.name === "NoCauseFound" ? { excerpt: lastLines(text) } : { possibleCause: explained };
}
