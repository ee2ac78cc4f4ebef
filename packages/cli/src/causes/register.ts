import { type Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { InputError, type Program, parseDuration, repeatable, type Session } from "@failform/cli-kit";
import type { Filters } from "./filters.js";
import type { InboxFlags } from "./inbox/settings.js";

const CAUSE = "a fingerprint, or a link to the cause's page";
const TOKEN = `
An inbox that has tokens needs FAILFORM_INBOX_READ_TOKEN.
Without a command, it lists: see \`failform causes list --help\` for the filters.`;

const STATUS_COMMANDS = [
  ["resolve", "mark causes as over; a later failure reopens them"],
  ["reopen", "mark causes as not over"],
  ["unmute", "let causes call people again"],
] as const;

export function registerCauses(program: Program, session: Session): void {
  const causes = withInbox(program.command("causes"))
    .description("list, show, resolve and mute the causes in an inbox")
    .addHelpText("after", TOKEN)
    .hook("preAction", () => {
      // Or it would look like a filter, and be none.
      if (program.getOptionValue("source") !== undefined)
        throw InputError.usage("--source before `causes` is for reporting, and filters nothing", {
          hint: "to filter, put it last: failform causes --source NAME",
        });
    });
  session.omitReporting(causes);
  /** `--inbox` and `--timeout` may stand before the command, too. */
  const merged = <Flags extends InboxFlags>(flags: Flags): Flags => ({ ...causes.opts(), ...flags });
  const command = (name: string, description: string, isDefault = false): Command<[], InboxFlags> =>
    withInbox(causes.command(name, { isDefault }).description(description));

  withFilters(command("list", "list causes; this is the default", true))
    .addOption(
      new Option("--status <status>", "open includes muted")
        .choices(["open", "resolved", "muted", "all"] as const)
        .default("open" as const),
    )
    .option("--assignee <name>", "only those assigned to them; repeatable", repeatable)
    .addOption(
      new Option(
        "--sort <order>",
        "the last seen first, the most frequent, or the worst now (default: seen)",
      ).choices(["seen", "count", "worst"] as const),
    )
    .option("--limit <count>", "how many to list, or all", parseLimit, 20)
    // To say what is wrong with them, which is more often the command than their number.
    .allowExcessArguments()
    .action(async (flags, { args }) => (await import("./list.js")).list(args, merged(flags), session));

  withFilters(command("show", "show one cause: where it is open, what it hit and what changed before it"))
    .argument("<cause>", CAUSE)
    .action(async (cause, flags) => (await import("./show.js")).show(cause, merged(flags), session));

  const scoped = (
    name: string,
    description: string,
  ): Command<[string[]], InboxFlags & { environment?: string[] }> =>
    command(name, description)
      .argument("<causes...>", `each ${CAUSE}`)
      .option(
        "--environment <name>",
        'only there, or with "" where reports name none; repeatable (default: those in the link, or else all)',
        repeatable,
      );
  for (const [action, description] of STATUS_COMMANDS) {
    scoped(action, description).action(async (given, flags) =>
      (await import("./set-status.js")).setStatus(action, given, merged(flags), session),
    );
  }
  scoped("mute", "stop the calls for causes, which stay open")
    .option("--for <time>", "how long, such as 1h (default: forever)", parseMuteTime)
    .action(async (given, flags) =>
      (await import("./set-status.js")).setStatus("mute", given, merged(flags), session),
    );

  const annotations = [
    ["assign", "say who is on a cause", "<name>", 'a person or a team, or "" for nobody'],
    ["note", "add a note to a cause", "<text>", "what the next person should know"],
    ["runbook", "give a cause a link, which comes with its calls", "<url>", 'its address, or "" for none'],
  ] as const;
  for (const [action, description, argument, meaning] of annotations) {
    command(action, description)
      .argument("<cause>", CAUSE)
      .argument(argument, meaning)
      .action(async (cause, value, flags) =>
        (await import("./annotate.js")).annotate(action, { cause, value }, merged(flags), session),
      );
  }
}

function withInbox(command: Command): Command<[], InboxFlags> {
  return command
    .option("--inbox <url>", "its address (env: FAILFORM_INBOX_URL; default: http://127.0.0.1:7400)")
    .option("--timeout <time>", "how long to wait for each answer (default: 10s)", parseDuration);
}

function withFilters(command: Command<[], InboxFlags>): Command<[], InboxFlags & Filters> {
  return command
    .option("--source <name>", "only failures of that app; repeatable", repeatable)
    .option("--environment <name>", "only failures there; repeatable", repeatable)
    .option("--phase <name>", "only failures in that phase; repeatable", repeatable)
    .option("--fault <name>", "only failures of that fault, such as user; repeatable", repeatable)
    .option("--subject <name>", "only failures of that job, node or release; repeatable", repeatable)
    .option("--since <time>", "only from then on: an ISO time, or an age such as 15m or 1h30m")
    .option("--until <time>", "only before then")
    .option("--search <words>", "only failures that hold every word");
}

function parseLimit(text: string): number {
  if (text === "all") return Infinity;
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0, or all.");
  return Number(text);
}

/** In seconds, as the inbox takes it. */
function parseMuteTime(text: string): number | "forever" {
  if (text === "forever") return text;
  const seconds = Math.ceil(parseDuration(text) / 1000);
  if (seconds === 0) throw new InvalidArgumentError("Give a time above 0, or forever.");
  return seconds;
}
