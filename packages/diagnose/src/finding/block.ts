import type { Span } from "../lines/log.js";
import type { Finding } from "./finding.js";

/** Lines that a tool wrote as one thing, such as a table or a box. None of them is ranked as a line. */
export interface Block extends Span {
  /** Absent when it tells of no failure, whatever words it holds. */
  failure?: {
    /** The line that says it. */
    index: number;
    /** How surely it is why the run failed, on the scale of a line's signal, where 10 is a compiler's error. */
    weight: number;
    /** Called only for the block that wins. */
    read(): Finding;
  };
}
