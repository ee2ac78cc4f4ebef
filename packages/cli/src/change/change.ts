import { badDestination, InputError, reportingSettings, type Session } from "@failform/cli-kit";
import { sanitize } from "@failform/error-envelope/text";
import { createReporter, type Reporter, takesEvents } from "@failform/reporter";
import { counted } from "@failform/runtime/words";
import { failures } from "../failures/table.js";

interface ChangeFlags {
  subject?: string;
  environment?: string;
  id?: string;
}

/** Succeeds once the change is delivered or spooled: an inbox that is down must not stop a deploy. */
export async function change(message: string, flags: ChangeFlags, session: Session): Promise<void> {
  if (sanitize(message).trim() === "") {
    throw InputError.usage("the message is empty", {
      hint: 'say what changes, for example: failform change "deploying web:8"',
    });
  }
  const { reporter, destinations } = openReporter(flags, session);
  const { id, stored } = await reporter.changed({ message, subject: flags.subject, id: flags.id });
  const { pending, dropped } = await reporter.close({ timeoutMs: session.flags.reportTimeout });

  // What was dropped may also be an older report, which waited in the same spool.
  const isLost = !stored && dropped > 0;
  const delivered = pending === 0 && !isLost;
  const hint = "mend the destination or the spool, as the lines above say, and send it again";
  await session.finish({
    error: isLost
      ? failures.envelope("ChangeLost", "the change was neither delivered nor spooled", { hint })
      : null,
    text: delivered
      ? `sent the change to ${counted(destinations, "destination")}`
      : "the change is not delivered yet: it is kept in the spool, for `failform flush`",
    fields: { id, delivered },
  });
}

/** Only for the destinations that take changes, so that what waits for another is not counted as this one. */
function openReporter(
  { environment }: ChangeFlags,
  session: Session,
): { reporter: Reporter; destinations: number } {
  const settings = reportingSettings(session.flags);
  try {
    const to = [...new Set(settings.to)].filter(takesEvents);
    if (to.length === 0) throw nowhereToSend(settings.to.length > 0);
    const onWarning = (warning: string): void => session.log(`failform: ${warning}`);
    const reporter = createReporter({ ...settings, source: session.source, environment, to, onWarning });
    return { reporter, destinations: to.length };
  } catch (error) {
    throw badDestination(error);
  }
}

function nowhereToSend(hasOthers: boolean): InputError {
  const why = hasOthers ? ": Sentry and OTLP would take it for a failure" : "";
  return InputError.usage(`there is nowhere to send the change${why}`, {
    hint: "give --report or FAILFORM_REPORT an inbox, such as http://127.0.0.1:7400/v1/reports; a command under `failform run` does not inherit that variable",
  });
}
