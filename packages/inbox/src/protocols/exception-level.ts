import type { Envelope } from "@failform/error-envelope";
import type { NameIn } from "@failform/runtime/failure-table";
import type { failures } from "../failures/table.js";

export const UNNAMED = "Error";

const PANIC: NameIn<typeof failures.entries> = "Panic";
// These say only how a Go error was made, which changes each time that it is wrapped.
const GO_NAMELESS = /^\*(?:(?:errors|fmt|xerrors)\.[a-z]|(?:fs|os)\.PathError$)/;

/** What an exception's type is called in a log, so that it is one cause there and in every protocol. */
export function nameOf(type: string | undefined, message = ""): string | undefined {
  if (message.startsWith("runtime error: ")) return PANIC;
  return GO_NAMELESS.test(type ?? "") ? undefined : type;
}

export function levelOf(name: string, message: string | undefined): Envelope {
  return { name, message: message || name, cause: null, phase: null };
}
