import { badDestination, reportingSettings, type Session } from "@failform/cli-kit";
import { flushSpool } from "@failform/reporter";
import { counted } from "@failform/runtime/words";
import { failuresOf } from "../failures/from-flush.js";
import { failures } from "../failures/table.js";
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
    if (delivered > 0) session.print(`delivered ${counted(delivered, "report")} to ${destination}`);
  }
  const errors = destinations.flatMap((flushed) => failuresOf(flushed, to.length > 0));
  const together = failures.envelope("ReportsUndelivered", "not every report was delivered", { errors });
  await session.finish({
    error: errors.length > 1 ? together : errors[0],
    text: destinations.some(({ delivered }) => delivered > 0) ? undefined : "nothing was waiting",
    fields: { destinations: destinations.map(({ error, ...counts }) => counts) },
  });
}
