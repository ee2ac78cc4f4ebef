import type { Program, Session } from "@failform/cli-kit";

export function registerExplain(program: Program, session: Session): void {
  program
    .command("explain")
    .description("find the line in a log that says why it failed")
    .argument("[file]", "a log, plain or gzipped, or - for standard input")
    .action(async (file) => (await import("./explain-file.js")).explainFile(file, session));
}
