import { Option } from "@commander-js/extra-typings";
import { type Program, repeatable, type Session } from "@failform/cli-kit";

export function registerChange(program: Program, session: Session): void {
  const command = program
    .command("change")
    .description("say that something is being changed, so that the inbox can name it beside what then fails")
    .argument("<message>", 'what changes, such as "deploying web:8"')
    .option("--subject <name>", "what is changed, as its failures name it")
    .addOption(new Option("--environment <name>", "where it is changed").env("FAILFORM_ENVIRONMENT"))
    .option("--id <id>", "an id of your own, so that a step that runs again tells it only once")
    // The shared flags, which mean something else here.
    .option("--source <name>", "the app that is changed (env: FAILFORM_SOURCE; default: failform)")
    .option("--report <url>", "send it there; repeatable (env: FAILFORM_REPORT)", repeatable)
    .action(async (message, flags) => (await import("./change.js")).change(message, flags, session));
  session.skipReporting(command);
}
