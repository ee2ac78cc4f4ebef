import type { Envelope } from "../envelope.js";
import type { FailureName } from "../failures/table.js";
import { attempt, type Bag, get, isObject, isPlain } from "./access.js";
import { recognise } from "./shapes.js";

/** One level of a thrown value under the envelope's field names, not yet checked or cleaned. */
export interface Facts extends Bag {
  /** What was thrown. */
  source?: Bag;
  isEnvelope?: boolean;
  /** Holds the fields that are not the envelope's own. */
  own?: unknown;
  /** Which of `errors` the path to the root cause goes through, or -1. */
  memberOnPath?: number;
}

const NON_ERROR: FailureName = "NonError";
const V8_FRAME = "\n    at ";
// As a sender in any language may write it, with no name and message before.
const STARTS_WITH_FRAME = /^\s*(?:at |File "|Traceback \(most)/;
const FIREFOX_OR_SAFARI_FRAME = /^\S*@\S+:\d/;

export function factsOf(thrown: unknown): Facts {
  if (typeof thrown === "string") return { message: thrown };
  if (!isObject(thrown))
    return { name: NON_ERROR, message: typeof thrown === "function" ? "a function" : String(thrown) };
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
    guessed: error.guessed,
    culprit: error.culprit,
    groupKey: error.groupKey,
    details: error.details,
    excerpt: error.excerpt,
    excerptLine: error.excerptLine,
    errors: error.errors,
    suppressed: error.suppressed,
    possibleCause: error.possibleCause,
    omitted: error.omitted,
    own: source,
    source,
  };
  if (facts.phase !== undefined && isEnvelope(source)) return Object.assign(facts, { isEnvelope: true });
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
      ? { ...facts, name: NON_ERROR, message: source, own: undefined }
      : { ...facts, name: NON_ERROR, message: error.constructor?.name };
  }
  return facts;
}

/** The frames of a stack, without the name and message that V8 puts first. */
export function framesOf({ source, isEnvelope }: Facts): string | undefined {
  const stack = get(source, "stack");
  if (typeof stack !== "string") return undefined;
  if (isEnvelope || (isPlain(source) && STARTS_WITH_FRAME.test(stack))) return stack;
  const start = startOfV8Frames(stack, get(source, "message"));
  if (start >= 0) return stack.slice(start + 1);
  return FIREFOX_OR_SAFARI_FRAME.test(stack.slice(0, 500)) ? stack : undefined;
}

/** The index of the line break before them, or -1. */
function startOfV8Frames(stack: string, message: unknown): number {
  // The message may itself hold a stack, so look only past it.
  const header = typeof message === "string" && message !== "" ? `: ${message}` : undefined;
  const headerAt = header ? stack.indexOf(header) : -1;
  if (!header || headerAt < 0) return stack.indexOf(V8_FRAME);
  const headerEnd = headerAt + header.length;
  return stack[headerEnd] === "\n" ? headerEnd : stack.indexOf(V8_FRAME, headerEnd);
}
