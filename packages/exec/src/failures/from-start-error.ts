import { existsSync, type Stats, statSync } from "node:fs";
import { type Envelope, rootCause, toEnvelope } from "@failform/error-envelope";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import type { CommandOptions } from "../options.js";
import { programPaths } from "../start/program-paths.js";
import { failures } from "./table.js";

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
): Envelope {
  const { cwd } = options;
  const { code, message } = rootCause(toEnvelope(error));
  if (cwd !== undefined && !statOf(cwd)?.isDirectory()) {
    const text = `${label} cannot run in "${cwd}", which is not a folder that exists`;
    return failures.envelope("CommandNotStarted", text, { code });
  }
  const isBare = !command.includes("/");
  const path = programPaths(command, options).find((path) => !isBare || statOf(path)?.isFile());
  const notExecutable = (text: string, hint?: string): Envelope =>
    failures.envelope("CommandNotExecutable", text, { code, hint });

  if (code === "ENOENT" && path && existsSync(path)) {
    const hint = "check its #! line, and that the file does not have Windows line ends";
    return notExecutable(`the interpreter of "${command}" was not found`, hint);
  }
  // A search that passes a folder which this user may not read ends in `EACCES`.
  if (code === "ENOENT" || code === "ENOTDIR" || command === "" || (code === "EACCES" && !path)) {
    const where = isBare ? " on the PATH" : "";
    return failures.envelope("CommandNotFound", `"${command}" was not found${where}`, { code });
  }
  if (code === "EACCES" || code === "ENOEXEC") {
    if (path && statOf(path)?.isDirectory()) return notExecutable(`"${command}" is a folder`);
    return notExecutable(`"${command}" is not executable`, "give it the permission with `chmod +x`");
  }
  // A thread that cannot start has the system's code as its message.
  const known = REASONS.get(code) ?? REASONS.get(message);
  // Node.js and execa quote the argument or variable that they refuse, which may be a secret.
  const reason = known ?? message.replace(/(?:\. Received | \("\\0"\): ).*/s, "");
  return failures.envelope("CommandNotStarted", `${label} could not be started: ${reason}`, { code });
}

function statOf(path: string): Stats | undefined {
  return ignoringErrors(() => statSync(path));
}
