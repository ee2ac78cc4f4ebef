import type { CallEvent } from "../destinations/destination.js";
import type { Arrival } from "../store/arrival.js";
import type { CauseRow, EpisodeRow, ReportRow } from "../store/tables.js";

/** As much of a report as routing and wording need. */
export interface Evidence extends Pick<Arrival, "data" | "root" | "hint" | "subjects"> {
  row: Pick<ReportRow, "source" | "fault" | "report">;
}

/** What has happened to a cause in one environment. */
export interface News<Report extends Evidence = Evidence> {
  head: CauseRow;
  /** Of the head and its members together. */
  episode: EpisodeRow;
  /** Without one it only goes on, which is news to the routes that it has not reached before. */
  event?: CallEvent;
  /** How that came about, such as `after 3 hours without a failure`. */
  why?: string;
  /** Those that show it, the earliest first. */
  reports: Report[];
}
