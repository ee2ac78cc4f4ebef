import { type Program, repeatable, type Session } from "@failform/cli-kit";

export function registerExplain(program: Program, session: Session): void {
  program
    .command("explain")
    .description("find the line in a log that says why it failed")
    .argument("[file]", "a log, plain or gzipped, or - for standard input")
    .option("--rules <file>", "known causes of your own, in YAML or JSON; repeatable", repeatable)
    .action(async (file, { rules = [] }) =>
      (await import("./explain-file.js")).explainFile(file, rules, session),
    );
}
