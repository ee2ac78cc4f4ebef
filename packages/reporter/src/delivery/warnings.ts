import type { Envelope } from "@failform/error-envelope";
import { rootCause } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import type { Closed } from "./courier.js";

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

/** What a closing reporter has to say about one destination. */
export function describeLeftovers({ url, pending, setAside, lost, dropped, error }: Closed): string[] {
  const why = error ? ` (${reasonOf(error)})` : "";
  const lines = [];
  if (pending > 0) {
    lines.push(
      `${reports(pending)} undelivered to ${url}${why}; kept for the next run or \`failform flush\``,
    );
  }
  if (setAside > 1)
    lines.push(`${url} refused ${reports(setAside)} in all, set aside for \`failform flush\``);
  if (lost > 0)
    lines.push(`${reports(lost)} undelivered to ${url}${why}; lost, as the spool is full or unwritable`);
  if (dropped - lost > 1) lines.push(`dropped ${reports(dropped)} for ${url} in all`);
  return lines;
}

export function reasonOf(error: Envelope): string {
  return rootCause(error).message;
}

export function reports(count: number): string {
  return `${count} ${count === 1 ? "report" : "reports"}`;
}
