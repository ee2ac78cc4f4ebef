import { get } from "./capture/access.js";
import { isEnvelope } from "./capture/facts.js";
import { type Details, type Envelope, FACT_FIELDS, MAX_DEPTH } from "./envelope.js";
import { toEnvelope } from "./to-envelope.js";

/** The envelope's fields, for a `Failure`. Whatever links to another failure takes anything that was thrown. */
export interface FailureOptions
  extends Partial<
    Pick<
      Envelope,
      | "phase"
      | "code"
      | "retryable"
      | "fault"
      | "hint"
      | "guessed"
      | "culprit"
      | "groupKey"
      | "excerpt"
      | "excerptLine"
      | "omitted"
    >
  > {
  /** What is known to have caused it. */
  cause?: unknown;
  /** Flat facts. Those that are `undefined` are left out of the envelope. */
  details?: Partial<Details>;
  /** The members, when several things failed; most important first. */
  errors?: readonly unknown[];
  /** What else failed while handling it, such as a cleanup. */
  suppressed?: readonly unknown[];
  /** Correlated, not proven. */
  possibleCause?: unknown;
}

const BRAND = Symbol.for("failform.Failure");

/**
 * An `Error` that carries the envelope's fields. `JSON.stringify` gives its envelope.
 *
 * @example
 * const text = await readFile(path, "utf8").catch((cause) => {
 *   throw new Failure("ConfigUnreadable", `cannot read ${path}`, { cause, phase: "start", fault: "user" });
 * });
 */
export class Failure extends Error implements FailureOptions {
  declare phase: string | null;
  declare code?: string;
  declare retryable?: boolean;
  declare fault?: string;
  declare hint?: string;
  declare guessed?: true;
  declare culprit?: string;
  declare groupKey?: string;
  declare details?: Details;
  declare excerpt?: string;
  declare excerptLine?: number;
  declare errors?: unknown[];
  declare suppressed?: unknown[];
  declare possibleCause?: unknown;
  declare omitted?: Record<string, number>;

  constructor(name: string, message: string, options: FailureOptions = {}) {
    const { cause = null, phase = null } = options;
    super(message, cause === null ? undefined : { cause });
    this.name = name;
    this.phase = phase;
    for (const [field, value] of Object.entries(options)) {
      if (value !== undefined && FACT_FIELDS.includes(field)) Reflect.set(this, field, value);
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

/**
 * An envelope as a `Failure`, with a real `cause` chain and the envelope's own stacks.
 *
 * @example
 * const { error } = await response.json();
 * if (error) throw toError(error);
 */
export function toError(envelope: Envelope | Error): Failure {
  // Capturing frames is most of an error's cost, and these are replaced at once.
  const limit = Error.stackTraceLimit;
  // An assignment would throw where `Error` is frozen.
  Reflect.set(Error, "stackTraceLimit", 0);
  try {
    return levelToError(envelope, 0);
  } finally {
    Reflect.set(Error, "stackTraceLimit", limit);
  }
}

function levelToError(level: unknown, depth: number): Failure {
  // A chain that is too deep may be a cycle. Capturing the rest of it, once, gives it an end.
  const envelope = isEnvelope(level) && depth !== MAX_DEPTH ? level : toEnvelope(level);
  const { name, message, stack } = envelope;
  const cause = envelope.cause && levelToError(envelope.cause, depth + 1);
  const failure = new Failure(name, message, { ...envelope, cause });
  failure.stack = stack ? `${name}: ${message}\n${stack}` : `${name}: ${message}`;
  return failure;
}
