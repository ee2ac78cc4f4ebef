import { existsSync, type Stats, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { rootCause, toEnvelope } from "@failform/error-envelope";
import { isExecutableFile } from "@failform/runtime/executable-file";
import type { Verdict } from "../failure.js";
import type { CommandOptions } from "../options.js";
import { childEnvironment } from "./environment.js";

const REASONS = new Map<string | undefined, string>([
  ["E2BIG", "its arguments or environment are too large"],
  ["EMFILE", "this process has too many open files"],
  ["ENFILE", "the machine has too many open files"],
  ["EAGAIN", "there are too many processes"],
]);

/** Why a command never started. The system says `ENOENT` for three different mistakes. */
export function describeStartFailure(
  error: unknown,
  command: string,
  options: CommandOptions,
  label: string,
): Verdict {
  const { cwd } = options;
  const { code, message } = rootCause(toEnvelope(error));
  const verdict = (name: string, text: string, hint?: string): Verdict => ({
    name,
    message: text,
    code,
    hint,
  });

  if (cwd !== undefined && !statOf(cwd)?.isDirectory()) {
    return verdict("CommandNotStarted", `${label} cannot run in "${cwd}", which is not a folder that exists`);
  }
  const isBare = !command.includes("/");
  const path = candidates(command, options).find((path) => !isBare || statOf(path)?.isFile());
  if (code === "ENOENT" && path && existsSync(path)) {
    const hint = "check its #! line, and that the file does not have Windows line ends";
    return verdict("CommandNotExecutable", `the interpreter of "${command}" was not found`, hint);
  }
  // A search that passes a folder which this user may not read ends in `EACCES`.
  if (code === "ENOENT" || code === "ENOTDIR" || command === "" || (code === "EACCES" && !path)) {
    return verdict("CommandNotFound", `"${command}" was not found${isBare ? " on the PATH" : ""}`);
  }
  if (code === "EACCES" || code === "ENOEXEC") {
    return path && statOf(path)?.isDirectory()
      ? verdict("CommandNotExecutable", `"${command}" is a folder`)
      : verdict(
          "CommandNotExecutable",
          `"${command}" is not executable`,
          "give it the permission with `chmod +x`",
        );
  }
  // A thread that cannot start has the system's code as its message.
  const known = REASONS.get(code) ?? REASONS.get(message);
  // Node.js and execa quote the argument or variable that they refuse, which may be a secret.
  const reason = known ?? message.replace(/(?:\. Received | \("\\0"\): ).*/s, "");
  return verdict("CommandNotStarted", `${label} could not be started: ${reason}`);
}

/** Whether a command names a file that this user may execute. */
export function isExecutable(command: string, options: CommandOptions): boolean {
  return candidates(command, options).some(isExecutableFile);
}

/** The files that a command's name may mean, in the order in which they are tried. */
function candidates(command: string, options: CommandOptions): string[] {
  const { PATH = "/usr/bin:/bin" } = childEnvironment(options, undefined);
  const paths = command.includes("/")
    ? [command]
    : PATH.split(delimiter).map((folder) => join(folder, command));
  return paths.map((path) => (isAbsolute(path) ? path : join(options.cwd ?? "", path)));
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
