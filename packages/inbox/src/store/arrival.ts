import type { Envelope } from "@failform/error-envelope";
import type { ReportRow } from "./tables.js";

/** A report that is ready to be stored. */
export interface Arrival {
  row: ReportRow;
  root: Envelope;
  /** The advice nearest to the root cause. */
  hint: string | undefined;
  /** Its own subject, after the samples of a folded report. */
  subjects: string[];
}
