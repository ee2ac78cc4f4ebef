import type { Envelope } from "@failform/error-envelope";

/** What one level of a failure says. A list of them starts at the root cause, and goes up. */
export interface Clue {
  text: string;
  details?: Envelope["details"];
}

export type Facts = Partial<Record<string, string>>;
