import { badDestination, reportingSettings, type Session } from "@failform/cli-kit";
import { type Envelope, Failure, toEnvelope } from "@failform/error-envelope";
import { type Flushed, flushSpool } from "@failform/reporter";
import { checkSpool } from "./spool.js";

export async function flush(spoolDir: string | undefined, session: Session): Promise<void> {
  if (spoolDir !== undefined) checkSpool(spoolDir);
  const { to, token } = reportingSettings(session.flags);
  const destinations = await flushSpool({
    to: to.length > 0 ? to : undefined,
    token,
    spoolDir,
    timeoutMs: session.flags.reportTimeout,
    onWarning: (message) => session.log(`failform: ${message}`),
  }).catch((error) => {
    throw badDestination(error);
  });

  for (const { destination, delivered } of destinations) {
    if (delivered > 0) session.print(`delivered ${reports(delivered)} to ${destination}`);
  }
  const errors = destinations.flatMap(failuresOf);
  const together = new Failure("ReportsUndelivered", "not every report was delivered", {
    phase: "report",
    errors,
  });
  await session.finish({
    error: errors.length > 1 ? toEnvelope(together, { stack: false }) : errors[0],
    text: destinations.some(({ delivered }) => delivered > 0) ? undefined : "nothing was waiting",
    fields: { destinations: destinations.map(({ error, ...counts }) => counts) },
  });
}

function failuresOf({ destination, folder, pending, dropped, error }: Flushed): Envelope[] {
  const failures: Envelope[] = [];
  if (pending > 0) {
    failures.push({
      name: "ReportsUndelivered",
      message: `${reports(pending)} undelivered to ${destination}`,
      cause: error,
      phase: "report",
      hint: hintFor(error),
      details: { folder },
    });
  }
  if (dropped > 0) {
    const message = `dropped ${reports(dropped)} for ${destination}`;
    failures.push({ name: "ReportsDropped", message, cause: null, phase: "report" });
  }
  return failures;
}

function hintFor(error: Envelope | null): string {
  if (!error) return "to send there, name it with --report, with any key or query that its URL had";
  if (error.code === "401" || error.code === "403") {
    return "check its token (FAILFORM_REPORT_TOKEN for an inbox), then run `failform flush` again";
  }
  return "run `failform flush` again once that is mended; if the URL was wrong, its reports are the files in that folder";
}

function reports(count: number): string {
  return `${count} ${count === 1 ? "report" : "reports"}`;
}
