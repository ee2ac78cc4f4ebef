import type { Envelope, Grouping } from "@failform/error-envelope";
import type { EventRow, ReportRow } from "./tables.js";

/** What an envelope is filed under, and how its cause is worded. */
export interface Filing {
  /** With its known cause named. */
  data: Envelope;
  root: Envelope;
  grouping: Grouping;
  /** The advice nearest to the root cause. */
  hint: string | undefined;
}

/** A report that is ready to be stored. */
export interface Arrival extends Filing {
  row: ReportRow;
  /** Its own subject, after the samples of a folded report. */
  subjects: string[];
  /** The start of the ids of its source's reports that it would only repeat. */
  echoOf?: string;
}

/** Anything that is ready to be stored. */
export type Item = Arrival | EventRow;

export function isReport(item: Item): item is Arrival {
  return "row" in item;
}

export function isEvent(item: Item): item is EventRow {
  return !isReport(item);
}
