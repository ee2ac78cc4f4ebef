import { Option } from "@commander-js/extra-typings";
import { hostOption, type Program, parseDuration, portOption, type Session } from "@failform/cli-kit";

const TOKENS = `
Off loopback, set both of these. Each may hold several tokens, separated by commas:
  FAILFORM_INBOX_SEND_TOKEN   lets an app post reports
  FAILFORM_INBOX_READ_TOKEN   lets a person see and resolve them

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
    .addOption(
      new Option("--webhook <url>", "tell it of each new or reopened cause").env("FAILFORM_INBOX_WEBHOOK"),
    )
    .addOption(
      new Option("--allow-origin <origins>", "sites whose pages may send, separated by commas, or *")
        .env("FAILFORM_INBOX_ORIGINS")
        .argParser((text, earlier: string | undefined) => (earlier ? `${earlier},${text}` : text)),
    )
    .addHelpText("after", TOKENS)
    .action(async (flags) => (await import("./serve.js")).serveInbox(flags, session));
}
