import { type Envelope, rootCause } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";

/** Masks each warning, and survives a listener that throws. */
export function warner(
  listener: ((message: string) => void) | undefined,
  secrets: string[],
): (message: string) => void {
  return (message) => {
    const text = sanitize(message, secrets).replace(/\s*\n\s*/g, " ");
    // If that throws, there is nobody left to tell.
    ignoringErrors(() => (listener ? listener(text) : console.warn("failform: %s", text)));
  };
}

export function reasonOf(error: Envelope): string {
  return rootCause(error).message;
}
