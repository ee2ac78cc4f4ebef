import { Option } from "@commander-js/extra-typings";
import { hostOption, type Program, parseDuration, portOption, type Session } from "@failform/cli-kit";

const TOKENS = `
Off loopback, set both of these. Each may hold several tokens, separated by commas:
  FAILFORM_INBOX_SEND_TOKEN   lets an app post reports
  FAILFORM_INBOX_READ_TOKEN   lets a person see and resolve them; "NAME: TOKEN" says who

For a DSN that the public can read:
  FAILFORM_INBOX_BROWSER_TOKEN   lets an SDK send failures, and nothing else`;

export function registerInbox(program: Program, session: Session): void {
  program
    .command("inbox")
    .description("receive reports, group them by root cause, and show them on a page")
    .addOption(hostOption())
    .addOption(portOption(7400))
    .addOption(
      new Option(
        "--database <url>",
        "sqlite:PATH or postgres://… (default: under $XDG_STATE_HOME/failform)",
      ).env("FAILFORM_DATABASE"),
    )
    .addOption(
      new Option("--retention <time>", "how long to keep a report, or forever (default: 30d)").argParser(
        (text) => (text === "forever" ? Infinity : parseDuration(text)),
      ),
    )
    .addOption(new Option("--webhook <url>", "send it every call, as JSON").env("FAILFORM_INBOX_WEBHOOK"))
    .addOption(
      new Option(
        "--notify <file>",
        "routes to webhooks, Slack, Teams, PagerDuty and e-mail, in YAML or JSON",
      ).env("FAILFORM_INBOX_NOTIFY"),
    )
    .option("--test", "send a test call to each route and to the webhook, and exit")
    .addOption(
      new Option("--public-url <url>", "where people reach the page, for the links in calls").env(
        "FAILFORM_INBOX_PUBLIC_URL",
      ),
    )
    .option(
      "--quiet-after <time>",
      "call again for a cause that returns after this long (default: 90m)",
      parseDuration,
    )
    .option(
      "--resolve-after <time>",
      "resolve a cause that is quiet for this long, or never (default: 7d)",
      (text) => (text === "never" ? Infinity : parseDuration(text)),
    )
    .addOption(
      new Option("--allow-origin <origins>", "sites whose pages may send, separated by commas, or *")
        .env("FAILFORM_INBOX_ORIGINS")
        .argParser((text, earlier: string | undefined) => (earlier ? `${earlier},${text}` : text)),
    )
    .addHelpText("after", TOKENS)
    .action(async (flags) =>
      flags.test
        ? (await import("./test-calls.js")).sendTestCalls(flags, session)
        : (await import("./serve.js")).serveInbox(flags, session),
    );
}
