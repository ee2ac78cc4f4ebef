import type { Envelope } from "@failform/error-envelope";

/** Among a failed job's artifacts, since Testflinger's results have no field for the envelope. */
export const FAILURE_FILE = "failure.json";
/** What a job's own artifact of that name is then called. */
export const JOBS_OWN_FAILURE_FILE = "failure.job.json";

export function failureText(error: Envelope): string {
  return `${JSON.stringify(error, null, 2)}\n`;
}
