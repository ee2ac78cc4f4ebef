import { type Envelope, rootCause } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";

/** Masks each warning, and survives a listener that throws. */
export function warner(
  listener: ((message: string) => void) | undefined,
  secrets: string[],
): (message: string) => void {
  return (message) => {
    const text = sanitize(message, secrets).replace(/\s*\n\s*/g, " ");
    try {
      if (listener) listener(text);
      else console.warn("failform: %s", text);
    } catch {
      // There is nobody left to tell.
    }
  };
}

export function reasonOf(error: Envelope): string {
  return rootCause(error).message;
}

export function reports(count: number): string {
  return `${count} ${count === 1 ? "report" : "reports"}`;
}
