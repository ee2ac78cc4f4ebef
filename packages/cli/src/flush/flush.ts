import { badDestination, reportingSettings, type Session } from "@failform/cli-kit";
import { Failure, toEnvelope } from "@failform/error-envelope";
import { flushSpool } from "@failform/reporter";
import { failuresOf, reports } from "./failures.js";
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
  const errors = destinations.flatMap((flushed) => failuresOf(flushed, to.length > 0));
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
