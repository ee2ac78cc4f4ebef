import { Option } from "@commander-js/extra-typings";
import { hostOption, parseDuration, portOption, runCli } from "@failform/cli-kit";
import manifest from "../package.json" with { type: "json" };
import { SCHEDULER_NAMES } from "./schedulers/table.js";

const description = "Serves the Deis v2 API for image deploys. Every failed release keeps its reason.";
const ENVIRONMENT = `
Off loopback, the first user must know the secret in FAILFORM_BOOTSTRAP_SECRET.
Config is encrypted with the key in FAILFORM_ENCRYPTION_KEY, which PostgreSQL
needs. Without it, SQLite's key is made on the first start, in PATH.key.`;

await runCli({ name: "failform-release-api", description, version: manifest.version }, (program, session) => {
  program
    .addOption(hostOption())
    .addOption(portOption(8000))
    .addOption(
      new Option(
        "--database <url>",
        "sqlite:PATH or postgres://…; by default a file under $XDG_STATE_HOME",
      ).env("FAILFORM_DATABASE"),
    )
    .addOption(
      new Option("--scheduler <name>", "what runs the apps")
        .choices(SCHEDULER_NAMES)
        .default("local" as const),
    )
    .addOption(timeOption("--grace <time>", "how long a problem that may clear can last in a cluster", "60s"))
    .addOption(timeOption("--settle <time>", "how long new processes must stay up", "3s"))
    .option("--domain <name>", "serve a domain without a dot, such as an app's id, under this one")
    .addOption(
      new Option(
        "--trust-proxy <addresses>",
        "believe X-Forwarded-For from these, such as 127.0.0.1,10.1.0.0/24",
      ).env("FAILFORM_TRUST_PROXY"),
    )
    .option("--open-registration", "let anyone register, not only administrators")
    .option(
      "--allow-remote-commands",
      "let the local scheduler serve off loopback: administrators can run anything here",
    )
    .option("--rotate-key", "encrypt the database under a new key, and exit")
    .addHelpText("after", ENVIRONMENT)
    .action(async (flags) =>
      flags.rotateKey
        ? (await import("./rotate-key.js")).rotateKey(flags.database || undefined, session)
        : (await import("./serve.js")).serve(flags, session),
    );
});

function timeOption<Usage extends string>(
  usage: Usage,
  help: string,
  preset: string,
): Option<Usage, undefined, number, number> {
  return new Option(usage, help).argParser(parseDuration).default(parseDuration(preset), preset);
}
