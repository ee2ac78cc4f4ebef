import { type Program, parseDuration, repeatable, type Session } from "@failform/cli-kit";

export function registerFlush(program: Program, session: Session): void {
  const command = program
    .command("flush")
    .description(
      "send the reports that earlier runs could not deliver, or that were refused; fails if any remains",
    )
    .option("--spool <dir>", "the spool to send from (default: $XDG_STATE_HOME/failform/spool)")
    // The shared flags, which mean something else here.
    .option(
      "--report <url>",
      "send only there, with any credentials; repeatable (env: FAILFORM_REPORT; default: every destination whose whole URL is in the spool, with none)",
      repeatable,
    )
    .option(
      "--report-timeout <time>",
      "give up on a destination that takes nothing for this long (default: 5s)",
      parseDuration,
    )
    .action(async ({ spool }) => (await import("./flush.js")).flush(spool, session));
  session.skipReporting(command);
}
