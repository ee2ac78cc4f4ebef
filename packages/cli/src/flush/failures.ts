import type { Envelope } from "@failform/error-envelope";
import type { Flushed } from "@failform/reporter";

/** What a flush left undone for one destination. `named` is whether the caller chose where to send. */
export function failuresOf(flushed: Flushed, named: boolean): Envelope[] {
  const { destination, folder, pending, refused, refusedReports, dropped, error } = flushed;
  const left = { cause: error, phase: "report", details: { folder } };
  const advice = adviceFor(error, named);
  const failures: Envelope[] = [];
  if (pending > refused) {
    failures.push({
      name: "ReportsUndelivered",
      message: `${reports(pending - refused)} undelivered to ${destination}`,
      ...left,
      hint: advice ?? `${AGAIN}; if the URL was wrong, its reports are the files in that folder`,
    });
  }
  if (refused > 0) {
    const lines = refusedReports.map(
      ({ time, summary, count }) => `${time} ${summary}${count > 1 ? ` (${count} times)` : ""}`,
    );
    const unlisted = refusedReports.reduce((rest, { count }) => rest - count, refused);
    if (unlisted > 0) lines.unshift(`… ${unlisted} more`);
    failures.push({
      name: "ReportsRefused",
      message: `${reports(refused)} refused by ${destination}, and set aside`,
      ...left,
      excerpt: lines.join("\n"),
      hint: `${advice ?? AGAIN}; to give them up, delete *.refused.json in that folder`,
    });
  }
  if (dropped > 0) {
    const message = `dropped ${reports(dropped)} for ${destination}`;
    failures.push({ name: "ReportsDropped", message, cause: null, phase: "report" });
  }
  return failures;
}

export function reports(count: number): string {
  return `${count} ${count === 1 ? "report" : "reports"}`;
}

const AGAIN = "run `failform flush` again once that is mended";

function adviceFor(error: Envelope | null, named: boolean): string | undefined {
  if (!error) return "to send there, name it with --report, giving its whole URL";
  if (error.code !== "401" && error.code !== "403") return undefined;
  return named
    ? "check its token (FAILFORM_REPORT_TOKEN for an inbox), then run `failform flush` again"
    : "name it with --report: FAILFORM_REPORT_TOKEN and OTLP headers go only to destinations that are named";
}
