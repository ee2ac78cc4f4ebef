import type { Envelope } from "@failform/error-envelope";
import { knowledgeOf, plainWords } from "../failures/from-words.js";
import { failures } from "../failures/table.js";
import type { Reader } from "../reader.js";

/** How an object stands, by its own status alone. */
export type Health =
  | {
      status: "ready" | "pending";
      /** In words, to follow its name: "is ready", "has no address yet". */
      state: string;
    }
  | {
      status: "failed";
      state: string;
      failure: Envelope;
      /** Its controller has given up, and does not try again unless it is changed. */
      isFinal: boolean;
      /** When it began to fail, in milliseconds, if it says. */
      since?: number;
    };

/** What a controller wrote. A text that it left out is empty. */
export interface Statement {
  reason: string;
  message: string;
  since?: number;
}

export const UNOBSERVED = pending("the controller has yet to see the change");

export function ready(state = "is ready"): Health {
  return { status: "ready", state };
}

export function pending(state: string): Health {
  return { status: "pending", state };
}

export function failed(failure: Envelope, { isFinal = false, since }: Ending = {}): Health {
  return { status: "failed", state: firstLine(failure.message), failure, isFinal, ...(since && { since }) };
}

interface Ending {
  isFinal?: boolean;
  since?: number;
}

/** A failure in the controller's words. `otherwise` is the message if it gave none. */
export function reported(
  reader: Reader,
  { reason, message, since }: Statement,
  otherwise: string,
  isFinal = false,
): Health {
  // Some put a sentence where the reason belongs.
  const code = /^\S{1,100}$/.test(reason) ? reason : undefined;
  const words = plainWords(message) || (code ? `${otherwise}: ${code}` : reason) || otherwise;
  const known = knowledgeOf(words, reader);
  // A known cause groups by its own code, so it needs a level of its own once the reason takes that field.
  const facts = code && known.code ? { cause: reader.knownCause(words), fault: known.fault } : known;
  const failure = failures.envelope("ResourceFailed", words, {
    ...facts,
    ...(code && { code }),
    retryable: isFinal ? false : undefined,
  });
  return failed(failure, { isFinal, since });
}

/** For a progress line: "Issuing: waiting for the order". */
export function progressIn({ reason, message }: Statement, otherwise: string): string {
  const isRepeated = message.toLowerCase().includes(reason.toLowerCase());
  return firstLine([!isRepeated && reason, message].filter(Boolean).join(": ")) || otherwise;
}

function firstLine(text: string): string {
  return text.split("\n", 1).join("");
}
