// From what a service says of an exception to its envelope.

import { explain } from "@failform/diagnose";
import { type Envelope, rootCause } from "@failform/error-envelope";
import { mapLevels, withoutLineNumber } from "@failform/runtime/levels";
import { levelOf, nameOf, UNNAMED } from "../exception-level.js";
import { readPlainTrace } from "./plain-trace.js";

export interface Exception {
  type?: string;
  message?: string;
  stacktrace?: string;
}

/** A failure, as one span or log record tells it. */
export interface Told {
  envelope: Envelope;
  /** What its root cause says. */
  words: string;
  /** They are a logger's sentence, which may have the exception's at its end. */
  isProse?: boolean;
}

// The first diagnosis of a process compiles the catalogue's patterns, and must not be given up for that.
const BUDGET_MS = 250;
const COMPARED_LENGTH = 40;
// Node's SDK gives an error's code, if it has one, as its type.
const CODE = /^(?:[A-Z\d]+_[A-Z\d_]+|E[A-Z]{3,}|-?\d[A-Z\d]*|[A-Z]{1,2}\d[A-Z\d]{2,3})$/;
const GO_TYPE = /^\*|^[a-z][\w./-]*\/[\w.-]+$|^(?:syscall|context)\./;
const HAS_FRAMES = /^\s+(?:at |File "|from \S+:\d)|^goroutine \d+ |^#0 /m;

/** The top level is as stated, and the stacktrace adds to it. `said` stands in for a message that nothing gives. */
export function readException({ type, message, stacktrace }: Exception, said?: string): Told {
  const code = type && CODE.test(type) ? type : undefined;
  const name = code ? undefined : nameOf(type, message);
  const trace = stacktrace ? readTrace(stacktrace, name, message) : undefined;
  const traced = trace?.message === trace?.name ? undefined : trace?.message;
  // Python's log handler states only the first argument: `2`, of `[Errno 2] No such file`.
  const fuller = traced?.includes(message ?? "") ? traced : message;
  const topName = name ?? trace?.name ?? UNNAMED;
  const top = levelOf(topName, fuller ?? (trace && topName !== UNNAMED ? undefined : (said ?? code)));
  const mayWrap = !type || GO_TYPE.test(type);
  const cause = trace?.cause ?? (mayWrap ? wrappedIn(top.message) : null);
  const { stack, errors, suppressed, omitted } = trace ?? {};
  const envelope = { ...top, code: code ?? trace?.code, cause, stack, errors, suppressed, omitted };
  // A wrapper's stacktrace is read in the same way as this one, and so gives the same words.
  const root = trace && rootCause(trace);
  return { envelope, words: root && (root !== trace || traced) ? root.message : top.message };
}

/** The exception that a log's body has printed, if it has. */
export function readTraceback(text: string): Told | undefined {
  const found = HAS_FRAMES.test(text) ? diagnose(text) : undefined;
  return found?.stack ? { envelope: found, words: rootCause(found).message } : undefined;
}

export function firstLine(text: string): string {
  return text.trimStart().split("\n", 1)[0]?.trimEnd() ?? "";
}

function readTrace(text: string, name: string | undefined, message: string | undefined): Envelope {
  const plain = readPlainTrace(text, message);
  const found = diagnose(text);
  if (!isAbout(found, name, message)) return plain;
  if (plain.cause && !hasCause(found, plain.cause.name)) return plain;
  // Its own code may be a known cause's, which is looked up again once the span has named the server.
  return { ...found, code: found.hint ? undefined : found.code, stack: found.stack ?? plain.stack };
}

/** `explain` picks the likeliest failure of a text, which may be a line that the message only quotes. */
function isAbout(found: Envelope, name: string | undefined, message: string | undefined): boolean {
  if (!found.stack && !found.cause?.stack) return false;
  if (name && name !== UNNAMED) return unqualified(found.name) === unqualified(name);
  return !message || found.message.startsWith(firstLine(message).slice(0, COMPARED_LENGTH));
}

function unqualified(name: string): string | undefined {
  return name.split(/[.:\\$+]/).at(-1);
}

function hasCause({ cause }: Envelope, name: string): boolean {
  return cause !== null && (cause.name === name || hasCause(cause, name));
}

/** The levels under the first of Go's `a: b: c`. */
function wrappedIn(message: string): Envelope | null {
  if (message.includes("\n") || message.split(": ", 3).length < 3) return null;
  const { cause } = diagnose(`${UNNAMED}: ${message}`);
  // A known cause alone is left for later, when the span has named the server.
  return cause && (cause.cause || !cause.hint) ? cause : null;
}

function diagnose(text: string): Envelope {
  return mapLevels(explain(text, { budgetMs: BUDGET_MS }), withoutLines);
}

/** They would point into a text that is not kept. */
function withoutLines({ excerpt: _, excerptLine: __, ...level }: Envelope): Envelope {
  return withoutLineNumber(level);
}
