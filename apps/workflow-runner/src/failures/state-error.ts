import type { Envelope, FailureOptions } from "@failform/error-envelope";
import { asText, type Json, type JsonObject } from "../data/json.js";
import type { Secrets } from "../credentials/secrets.js";

/** What the envelope holds beside Error and Cause. The workflow never sees it. It may hold other state errors. */
export type Evidence = Omit<FailureOptions, "phase">;

/** A failure inside a workflow. Not an `Error`: it is control flow, and our stack would explain nothing. */
export class StateError {
  /** The state that failed, and the way to it through Map and Parallel. */
  place?: { state: string; path: string };
  attempts = 1;
  /** Another name that Retry and Catch know it by. */
  alias?: string;

  constructor(
    readonly error: string | null,
    readonly cause: Json,
    public evidence: Evidence = {},
  ) {}

  /** An envelope's top level becomes Error and Cause. */
  static from({ name, message, phase, stack, ...evidence }: Envelope): StateError {
    return new StateError(name, message, evidence);
  }

  /** A mistake in the workflow or its data, which only shows when it runs. */
  static mistake(name: string, message: string, hint?: string): StateError {
    return new StateError(name, message, { fault: "user", retryable: false, hint });
  }

  /** As the workflow sees it. */
  toOutput(): JsonObject {
    return { Error: this.error, Cause: this.cause };
  }

  /** In the envelope's shape, but not yet masked or bounded. */
  toFailure(secrets: Secrets): Evidence & Pick<Envelope, "name" | "message" | "phase"> {
    const { place, attempts, evidence } = this;
    const unwrap = (value: unknown): unknown =>
      value instanceof StateError ? value.toFailure(secrets) : value;
    const message = this.cause === null ? "" : asText(this.cause);
    return {
      ...evidence,
      // The envelope never masks a name, but this one is the workflow's own data.
      name: secrets.maskText(this.error || "WorkflowFailed"),
      message: message.trim() ? message : `the workflow failed in state "${place?.state}"`,
      cause: unwrap(evidence.cause) ?? null,
      possibleCause: unwrap(evidence.possibleCause),
      errors: evidence.errors?.map(unwrap),
      suppressed: evidence.suppressed?.map(unwrap),
      phase: place?.state ?? null,
      details: { ...evidence.details, ...(place && { attempts, path: place.path }) },
    };
  }
}

/**
 * Why work under an aborted signal ended. Each caller gets an error of its own to place. A deadline
 * keeps what the interrupted work had seen, which is usually why it took so long.
 */
export function stopped(signal: AbortSignal, seen?: Evidence): StateError {
  const reason: StateError = signal.reason;
  const evidence = reason.error === "States.Timeout" ? { ...reason.evidence, ...seen } : reason.evidence;
  return Object.assign(new StateError(reason.error, reason.cause, evidence), { alias: reason.alias });
}
