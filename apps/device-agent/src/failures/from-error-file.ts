import { explain } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";

/** The failure in what a phase added to `device-connector-error.json`. `exit` is how its command ended. */
export function fromErrorFile(text: string, exit: Envelope): Envelope | undefined {
  const read = text.trim() === "" ? undefined : explain(text);
  // Only an entry has a phase. Other text was ranked as a log, which the phase's output does better.
  if (!read?.phase) return undefined;
  const entry = withoutSource(read);
  if (entry.cause || entry.message !== entry.name) return entry;
  // An entry with nothing but a name leaves the output as the only clue.
  return { ...entry, possibleCause: exit.cause ?? exit.possibleCause, excerpt: exit.excerpt };
}

/** The file's own lines would only repeat the entry. */
function withoutSource({ excerpt, details, cause, suppressed, ...level }: Envelope): Envelope {
  const { line: _, ...facts } = details ?? {};
  return {
    ...level,
    cause: cause && withoutSource(cause),
    suppressed: suppressed?.map(withoutSource),
    details: facts,
    excerpt: excerpt?.includes("exception_") ? undefined : excerpt,
  };
}
