import type { Envelope } from "@failform/error-envelope";
import type { Block } from "../finding/block.js";
import type { ReadText } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

/** How a format reads text that one of its fields holds. */
export interface InnerText {
  read: ReadText;
  /** The same as a finished envelope, or nothing if the text shows no failure. */
  explain(text: string): Envelope | undefined;
}

/** Output with a structure, which is read as what it is and not as lines. */
export interface Format {
  /** Some line of each block holds one of these, as ASCII with no colour code inside it. Case counts. */
  marks: string[];
  /** The block that the marked line at `index` is part of, if it is in one. */
  blockAt(log: Log, index: number, inner: InnerText): Block | undefined;
}
