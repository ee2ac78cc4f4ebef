import { Command, CommanderError, type CommandUnknownOpts, Option } from "@commander-js/extra-typings";
import { toEnvelope } from "@failform/error-envelope";
import { InputError } from "../failures/input-error.js";
import { failures } from "../failures/table.js";
import { parseDuration, repeatable } from "./flags.js";
import { takeInherited } from "./inherited.js";
import { Session, type SharedFlags } from "./session.js";
import { ignoreSignals } from "./signals.js";
import { leaveTerminal, StandardStreams } from "./standard-streams.js";

export type Program = Command;

export interface About {
  name: string;
  description: string;
  version: string;
  /** By default `-V, --version`. */
  versionFlags?: string;
}

/**
 * Runs an executable, and exits when its action has settled. Whatever the action throws is shown as an
 * envelope. `define` adds the commands; each then also gets the shared flags.
 */
export async function runCli(
  about: About,
  define: (program: Program, session: Session) => void,
): Promise<never> {
  const session = new Session(about.name, takeInherited());
  ignoreSignals(session.inherited.ignoredSignals);
  process.on("exit", leaveTerminal);
  const streams = new StandardStreams();
  const program = new Command(about.name)
    .description(about.description)
    .version(about.version, about.versionFlags)
    .enablePositionalOptions()
    .hook("preAction", async (_, command) => {
      session.command = command;
      await session.open(sharedFlagsOf(command, session));
      // No earlier: Node.js makes a pipe non-blocking when it is first used, and `failform run` has to undo that.
      streams.watch();
    });
  const uncaught = new Promise<{ error: unknown }>((resolve) =>
    process.on("uncaughtException", (error) => resolve({ error })),
  );

  try {
    define(program, session);
    prepare(program, session);
    const crash = await Promise.race([program.parseAsync().then(() => undefined), uncaught]);
    if (crash) await session.finish({ error: nameIfBug(crash.error), crashed: true });
  } catch (error) {
    streams.watch();
    await finishWith(error, session);
  }
  const lost = await streams.flush(session.waitsForReaders);
  if (lost) {
    // The line that --json asks for is what could not be written.
    session.flags.json = false;
    await session.finish({ error: lost });
  }
  await session.close();
  await streams.flush(session.waitsForReaders);
  process.exit(session.exitCode);
}

function prepare(command: CommandUnknownOpts, session: Session): void {
  const output = [
    new Option("--json", "print each result as one line of JSON"),
    new Option("--verbose", "show stacks"),
  ];
  const reporting = [
    new Option("--report <url>", "also send failures there; repeatable (env: FAILFORM_REPORT)").argParser(
      repeatable,
    ),
    new Option("--report-timeout <time>", "how long to wait for delivery at exit (default: 2s)").argParser(
      parseDuration,
    ),
    new Option("--source <name>", "the app that its reports come from (env: FAILFORM_SOURCE)"),
    new Option("--rules <file>", "known causes of your own, in YAML or JSON; repeatable").argParser(
      repeatable,
    ),
  ];
  for (const option of session.omitsReporting(command) ? output : [...output, ...reporting]) {
    if (!command.options.some(({ long }) => long === option.long))
      command.addOption(option.helpGroup("Output:"));
  }
  command.configureOutput({ outputError: () => {} }).exitOverride((error) => {
    session.command = command;
    throw error;
  });
  for (const subcommand of command.commands) prepare(subcommand, session);
}

function sharedFlagsOf(command: CommandUnknownOpts, session: Session): SharedFlags {
  const outer = command.parent ? sharedFlagsOf(command.parent, session) : {};
  const given: SharedFlags = command.opts();
  const own = session.omitsReporting(command) ? { json: given.json, verbose: given.verbose } : given;
  const both = (list: "report" | "rules"): string[] | undefined =>
    outer[list]?.concat(own[list] ?? []) ?? own[list];
  return {
    json: own.json ?? outer.json,
    verbose: own.verbose ?? outer.verbose,
    report: both("report"),
    rules: both("rules"),
    source: own.source ?? outer.source,
    reportTimeout: own.reportTimeout ?? outer.reportTimeout,
  };
}

async function finishWith(error: unknown, session: Session): Promise<void> {
  if (!(error instanceof CommanderError))
    return session.finish({ error: nameIfBug(error), crashed: isBug(error) });
  if (error.exitCode === 0) return;
  // Parsing stopped early, so it may not have reached the flag.
  const ownArguments = process.argv.slice(
    0,
    process.argv.includes("--") ? process.argv.indexOf("--") : undefined,
  );
  session.flags.json = ownArguments.includes("--json");
  const names: string[] = [];
  for (let command = session.command; command; command = command.parent ?? undefined)
    names.unshift(command.name());
  // A mistyped flag's value may be a secret.
  const said = error.message.replace(/^error: /, "").replace(/^(unknown option '--?[^=']*)=.*'/s, "$1'");
  const message = error.code === "commander.help" ? "a command is required" : said;
  const hint = `see \`${names.join(" ")} --help\``;
  await session.finish({ error: InputError.usage(message.replace("\n", " "), { hint }) });
}

/** The language's own error types mean a bug of ours, and the operator should not look elsewhere. */
function isBug(error: unknown): boolean {
  return [TypeError, RangeError, ReferenceError].some((kind) => error instanceof kind && !error.cause);
}

function nameIfBug(error: unknown): unknown {
  if (error === null || error === undefined) return toEnvelope(error);
  if (!isBug(error)) return error;
  return failures.error("InternalError", "Failform hit a bug of its own", {
    cause: error,
    hint: "run it again with --verbose for the stack",
  });
}
