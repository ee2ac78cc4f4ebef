import type { Envelope } from "@failform/error-envelope";
import type { Flushed } from "@failform/reporter";
import { counted } from "@failform/runtime/words";
import { failures } from "./table.js";

/** What a flush left undone for one destination. `named` is whether the caller chose where to send. */
export function failuresOf(flushed: Flushed, named: boolean): Envelope[] {
  const { destination, folder, pending, refused, refusedReports, dropped, error } = flushed;
  const left = { cause: error, details: { folder } };
  const advice = adviceFor(error, named);
  const found: Envelope[] = [];
  if (pending > refused) {
    const message = `${counted(pending - refused, "report")} undelivered to ${destination}`;
    const hint = advice ?? `${AGAIN}; if the URL was wrong, its reports are the files in that folder`;
    found.push(failures.envelope("ReportsUndelivered", message, { ...left, hint }));
  }
  if (refused > 0) {
    const lines = refusedReports.map(
      ({ time, summary, count }) => `${time} ${summary}${count > 1 ? ` (${count} times)` : ""}`,
    );
    const unlisted = refusedReports.reduce((rest, { count }) => rest - count, refused);
    if (unlisted > 0) lines.unshift(`… ${unlisted} more`);
    const message = `${counted(refused, "report")} refused by ${destination}, and set aside`;
    const hint = `${advice ?? AGAIN}; to give them up, delete *.refused.json in that folder`;
    found.push(failures.envelope("ReportsRefused", message, { ...left, excerpt: lines.join("\n"), hint }));
  }
  if (dropped > 0)
    found.push(
      failures.envelope("ReportsDropped", `dropped ${counted(dropped, "report")} for ${destination}`),
    );
  return found;
}

const AGAIN = "run `failform flush` again once that is mended";

function adviceFor(error: Envelope | null, named: boolean): string | undefined {
  if (!error) return "to send there, name it with --report, giving its whole URL";
  if (error.code !== "401" && error.code !== "403") return undefined;
  return named
    ? "check its token (FAILFORM_REPORT_TOKEN for an inbox), then run `failform flush` again"
    : "name it with --report: FAILFORM_REPORT_TOKEN and OTLP headers go only to destinations that are named";
}
