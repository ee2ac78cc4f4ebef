import { delimiter, isAbsolute, join } from "node:path";
import { childEnvironment } from "../environment.js";
import type { CommandOptions } from "../options.js";

/** The files that a command's name may mean, in the order in which they are tried. */
export function programPaths(command: string, options: CommandOptions): string[] {
  const { PATH = "/usr/bin:/bin" } = childEnvironment(options, undefined);
  const paths = command.includes("/")
    ? [command]
    : PATH.split(delimiter).map((folder) => join(folder, command));
  return paths.map((path) => (isAbsolute(path) ? path : join(options.cwd ?? "", path)));
}
