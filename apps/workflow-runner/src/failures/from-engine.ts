// Gives an engine's failures the names that they have on Kubernetes.
import { explain } from "@failform/diagnose";
import { type Envelope, rootCause } from "@failform/error-envelope";
import type { CommandResult } from "@failform/exec";
import { type Evidence, StateError } from "./state-error.js";

type Details = Evidence["details"];

const CREATION_FAILURES: [name: string, wording: RegExp][] = [
  ["InvalidImageName", /invalid reference format|repository name must be (?:lowercase|canonical)/i],
  ["ErrImageNeverPull", /image not known|no such image/i],
  [
    "ErrImagePull",
    /trying to pull|unable to find image|initializing source|short-name (?:"|resolution)|pull access|manifest unknown|failed to resolve reference/i,
  ],
];

export function creationFailure(result: CommandResult, error: Envelope, details: Details): StateError {
  const [name] = CREATION_FAILURES.find(([, wording]) => wording.test(result.output)) ?? [];
  if (!name) return engineFailure(result, error, details);
  const cause = knownCause(result.output);
  const isPull = name === "ErrImagePull";
  const retryable = isPull && cause?.retryable !== false;
  return new StateError(name, lastWords(result), {
    cause,
    retryable,
    fault: isPull ? cause?.fault : "user",
    details,
  });
}

export function startFailure(result: CommandResult, details: Details): StateError {
  const { code, hint, fault } = knownCause(result.output) ?? {};
  return new StateError("StartError", lastWords(result), { code, hint, fault, retryable: false, details });
}

/** The engine itself is missing, out of reach, or refused. */
export function engineFailure(result: CommandResult, error: Envelope, details: Details): StateError {
  const hint =
    error.name === "CommandNotFound"
      ? "install it, or choose another runner: --docker, --podman or --kubernetes"
      : undefined;
  const message = error.name === "CommandFailed" ? `${error.message}: ${lastWords(result)}` : error.message;
  return new StateError("ContainerEngineFailed", message, {
    cause: error.cause,
    code: error.code,
    fault: "infrastructure",
    hint,
    details,
  });
}

function knownCause(output: string): Envelope | undefined {
  const { excerpt, details: { line, ...details } = {}, ...root } = rootCause(explain(output));
  return root.code === undefined ? undefined : { ...root, details };
}

function lastWords({ output }: CommandResult): string {
  const lines = output.trim().split("\n");
  const words =
    lines.findLast((line) => /^(?:docker: )?Error\b(?!: failed to start containers)/.test(line)) ??
    lines.at(-1) ??
    "";
  return words.replace(/^(?:docker: )?Error(?: response from daemon)?: /, "").trim();
}
