import { get } from "./capture/access.js";
import { isEnvelope } from "./capture/facts.js";
import { type Details, type Envelope, FIELDS, MAX_DEPTH } from "./envelope.js";
import { toEnvelope } from "./to-envelope.js";

export interface FailureOptions {
  phase?: string | null;
  /** Kept as given: an error, an envelope or anything else that was thrown. */
  cause?: unknown;
  code?: string;
  retryable?: boolean;
  fault?: string;
  hint?: string;
  details?: Partial<Details>;
  excerpt?: string;
  errors?: readonly unknown[];
  suppressed?: readonly unknown[];
  possibleCause?: unknown;
  omitted?: Record<string, number>;
}

const BRAND = Symbol.for("failform.Failure");

/** An `Error` that carries the envelope's fields. */
export class Failure extends Error {
  declare phase: string | null;
  declare code?: string;
  declare retryable?: boolean;
  declare fault?: string;
  declare hint?: string;
  declare details?: Details;
  declare excerpt?: string;
  declare errors?: unknown[];
  declare suppressed?: unknown[];
  declare possibleCause?: unknown;
  declare omitted?: Record<string, number>;

  constructor(name: string, message: string, options: FailureOptions = {}) {
    super(
      message,
      options.cause === undefined || options.cause === null ? undefined : { cause: options.cause },
    );
    this.name = name;
    this.phase = options.phase ?? null;
    for (const [field, value] of Object.entries(options)) {
      if (value !== undefined && FIELDS.indexOf(field) > 3 && field !== "stack")
        Reflect.set(this, field, value);
    }
  }

  get [BRAND](): true {
    return true;
  }

  /** By brand, as a program may hold several copies of this class. Subclasses keep the usual test. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the class on the right of `instanceof`
    return this === Failure ? get(value, BRAND) === true : super[Symbol.hasInstance](value);
  }

  toJSON(): Envelope {
    return toEnvelope(this);
  }
}

/** An envelope as a `Failure`, with a real `cause` chain and the envelope's own stacks. */
export function toError(envelope: Envelope | Error): Failure {
  // Capturing frames is most of an error's cost, and these are replaced at once.
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", 0);
  try {
    return revive(envelope, MAX_DEPTH);
  } finally {
    Reflect.set(Error, "stackTraceLimit", limit);
  }
}

function revive(value: unknown, room: number): Failure {
  const envelope = room !== 0 && isEnvelope(value) ? value : toEnvelope(value);
  const { name, message, cause, stack } = envelope;
  const failure = new Failure(name, message, { ...envelope, cause: cause && revive(cause, room - 1) });
  failure.stack = `${name}: ${message}${stack ? `\n${stack}` : ""}`;
  return failure;
}
