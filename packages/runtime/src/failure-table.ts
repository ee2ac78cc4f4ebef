import { type Envelope, Failure, type FailureOptions } from "@failform/error-envelope";

export type Fault = "user" | "infrastructure" | "internal";

/** A phase or a fault that each occurrence gives itself. The words are for the docs: `"the caller's"`. */
export interface Varies {
  varies: string;
}

/** What is true of every failure of one name. `docs/failure-names.md` is generated from these. */
export interface Declaration {
  /** Absent when this level never has one of its own. */
  phase?: string | Varies;
  /** Absent when this level does not say, and its root cause may. */
  fault?: Fault | Varies;
  /** Absent when it is unknown, or each occurrence says. */
  retryable?: boolean;
  /** One line of Markdown. */
  meaning: string;
}

/** An occurrence may give only what its declaration leaves open, so that the two cannot disagree. */
type LeftOpen<Entry> = {
  phase?: Entry extends { phase: Varies } ? string | null : never;
  fault?: Entry extends { fault: Varies } ? string : never;
  retryable?: Entry extends { retryable: boolean } ? never : boolean;
};

type Facts = Partial<Omit<Envelope, "name" | "message" | "details" | keyof LeftOpen<unknown>>> &
  Pick<FailureOptions, "details">;

export type ErrorOptions<Entry> = Omit<FailureOptions, keyof LeftOpen<unknown>> & LeftOpen<Entry>;
export type EnvelopeFacts<Entry> = Facts & LeftOpen<Entry>;

/**
 * The names that one package gives its failures, and the only way in which it makes them.
 *
 * @example
 * export const failures = new FailureTable({
 *   StateDamaged: { fault: "infrastructure", meaning: "A state file cannot be read" },
 * });
 * throw failures.error("StateDamaged", `cannot read ${path}`, { cause });
 */
export class FailureTable<const Entries extends Record<keyof Entries & string, Declaration>> {
  constructor(readonly entries: Entries) {}

  /** A failure to throw. */
  error<Name extends NameIn<Entries>>(
    name: Name,
    message: string,
    options?: ErrorOptions<Entries[Name]>,
  ): Failure {
    const failure = new Failure(name, message, { ...options, ...this.fixed(name) });
    Error.captureStackTrace(failure, this.error);
    return failure;
  }

  /** A failure as data, with no stack. Facts and details that have no value are left out. */
  envelope<Name extends NameIn<Entries>>(
    name: Name,
    message: string,
    facts?: EnvelopeFacts<Entries[Name]>,
  ): Envelope {
    const { details, cause = null, phase = null, ...rest } = { ...facts };
    const given = { ...rest, details: details && withValues(details) };
    return { name, message, cause, phase, ...withValues(given), ...this.fixed(name) };
  }

  /** Whether a failure, or anything else with a name, has one of these names. */
  is(failure: unknown, ...names: NameIn<Entries>[]): boolean {
    return names.includes(Object(failure).name);
  }

  /** The fields that every failure of this name has. */
  fixed(name: NameIn<Entries>): { phase?: string; fault?: Fault; retryable?: boolean } {
    const { phase, fault, retryable } = this.entries[name];
    return {
      ...(typeof phase === "string" && { phase }),
      ...(typeof fault === "string" && { fault }),
      ...(retryable !== undefined && { retryable }),
    };
  }
}

export type NameIn<Entries> = keyof Entries & string;

function withValues<Fields extends object>(
  fields: Fields,
): { [Key in keyof Fields]-?: Exclude<Fields[Key], undefined> };
function withValues(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}
