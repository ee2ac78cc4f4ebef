export type { CommandOptions, CommandResult } from "./options.js";
export { runCommand } from "./run-command.js";
