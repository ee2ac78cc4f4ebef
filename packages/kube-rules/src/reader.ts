import type { Envelope } from "@failform/error-envelope";

/** Reads the words that a status or an event quotes. @failform/diagnose does that, and uses these rules itself. */
export interface Reader {
  knownCause(words: string): Envelope | null;
  /** Nothing if the text shows no failure. */
  explain(text: string): Envelope | undefined;
}
