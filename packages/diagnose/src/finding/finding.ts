import type { Envelope } from "@failform/error-envelope";
import { type FailureName, failures } from "../failures/table.js";

/** One level of a failure as it was read, before the catalogue and the size limits are applied. */
export interface Finding {
  /** Absent when the text gives none. */
  name?: string;
  message: string;
  /** The same in the words that show whose error it is, where a format has taken those off. Only the catalogue reads it. */
  inFull?: string;
  /** The index of the line that says it. */
  index?: number;
  cause?: Finding;
  errors?: Finding[];
  suppressed?: Finding[];
  possibleCause?: Finding;
  code?: string;
  phase?: string;
  stack?: string;
  details?: Envelope["details"];
  omitted?: Envelope["omitted"];
  /** On the top level: the evidence is weak, so no advice is given. */
  guess?: { nextBest?: Finding };
  /** The trace breaks off here, so this level may not be its root. */
  isPartial?: boolean;
  /** The message is a plain sentence, which may be a wrapped `a: b: c` chain. */
  mayWrap?: boolean;
  /** This level is an envelope already, and is passed on as it is. */
  envelope?: Envelope;
  /** Other rules have decided this level and those below it. Only their place in the log is added. */
  verdict?: Envelope;
  /** The format itself says whether trying again may help, who has to act, or what to do. A known cause wins. */
  advice?: Pick<Envelope, "retryable" | "fault" | "hint">;
}

/** Reads some text that a field holds, which may be a whole traceback. */
export type ReadText = (text: string) => Finding;

/** The name and phase of a level that a reader names itself, and not the text. */
export function named(name: FailureName): Pick<Finding, "name" | "phase"> {
  return { name, ...failures.fixed(name) };
}

/** Makes each level the cause of the one before it. */
export function chain(levels: Finding[], isPartial = false): Finding | undefined {
  return levels.reduceRight<Finding | undefined>(
    (cause, level) => (cause ? { ...level, cause } : { ...level, isPartial: isPartial || level.isPartial }),
    undefined,
  );
}

/** Splits `pkg.Type: message`. A type with no message stands as its own message. */
export function typed(text: string, index?: number): Finding {
  const [, name, code, message] =
    /^([A-Za-z_$][\w$.<>]*(?:::\w+)*)(?: \[(\w+)\])?(?::\s*(.*))?$/s.exec(text) ?? [];
  return name ? { name, code, message: message || name, index } : { message: text, index };
}

const MAX_FRAMES = 30;

export function stackOf(frames: string[]): string | undefined {
  const lines = frames.slice(0, MAX_FRAMES).map((frame) => `    ${frame}`);
  return lines.join("\n") || undefined;
}
