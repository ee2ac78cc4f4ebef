import type { Envelope } from "../envelope.js";
import { attempt, type Bag, get, isObject, isPlain } from "./access.js";
import { recognise } from "./shapes.js";

/** One level of a thrown value under the envelope's field names, not yet checked or cleaned. */
export interface Facts extends Bag {
  source?: Bag;
  /** Holds the fields that are not the envelope's own. */
  own?: unknown;
}

export function factsOf(thrown: unknown): Facts {
  if (typeof thrown === "string") return { message: thrown };
  if (!isObject(thrown)) {
    return { name: "NonError", message: typeof thrown === "function" ? "a function" : String(thrown) };
  }
  try {
    return read(thrown, thrown);
  } catch {
    // One getter that throws must not cost the other fields.
    const guarded = new Proxy<Bag>({}, { get: (_, key) => get(thrown, key) });
    return attempt(() => read(guarded, thrown)) ?? { name: guarded.name, message: guarded.message };
  }
}

export function isEnvelope(value: unknown): value is Envelope {
  return (
    isPlain(value) &&
    attempt(() => "name" in value && "message" in value && "cause" in value && "phase" in value) === true
  );
}

function read(error: Bag, source: Bag): Facts {
  const facts: Facts = {
    name: error.name,
    message: error.message,
    cause: error.cause,
    phase: error.phase,
    code: error.code,
    retryable: error.retryable,
    fault: error.fault,
    hint: error.hint,
    details: error.details,
    excerpt: error.excerpt,
    errors: error.errors,
    suppressed: error.suppressed,
    possibleCause: error.possibleCause,
    omitted: error.omitted,
    own: source,
    source,
  };
  if (facts.phase !== undefined && isEnvelope(source)) return { ...facts, isEnvelope: true };
  // A subclass that sets no name of its own is still known by its class.
  if (facts.name === "Error" || facts.name === "error") {
    const kind = error.constructor;
    if (kind !== Error && typeof kind === "function" && /(?:Error|Exception)$/.test(kind.name))
      facts.name = kind.name;
  }
  const known = recognise(error);
  if (known) return Object.assign(facts, known);
  if (facts.message === undefined && facts.name === undefined && !facts.errors) {
    // A class instance is not copied as data, so it is known by its class and its fields.
    return isPlain(source) || error[Symbol.iterator] || error.toJSON
      ? { ...facts, name: "NonError", message: source, own: undefined }
      : { ...facts, name: "NonError", message: error.constructor?.name };
  }
  return facts;
}

/** The frames of a stack, without the name and message that V8 puts first. */
export function framesOf({ source, isEnvelope }: Facts): string | undefined {
  const stack = get(source, "stack");
  if (typeof stack !== "string") return undefined;
  if (isEnvelope) return stack;
  const message = get(source, "message");
  // The message may itself hold a stack, so look only past it.
  const header = typeof message === "string" && message ? stack.indexOf(`: ${message}`) : -1;
  const end = header < 0 ? 0 : header + String(message).length + 2;
  const start = end > 0 && stack[end] === "\n" ? end : stack.indexOf("\n    at ", end);
  if (start >= 0) return stack.slice(start + 1);
  return /^\S*@\S+:\d/.test(stack.slice(0, 500)) ? stack : undefined;
}
