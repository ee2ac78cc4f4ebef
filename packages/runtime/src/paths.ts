import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { ignoringErrors } from "./ignoring-errors.js";

/** Nothing if the folder that `path` is relative to is gone. A shell does not expand the ~ in `file:~/x`. */
export function absolutePath(path: string): string | undefined {
  return ignoringErrors(() => (path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(path)));
}

/** Where a user's state is kept. It may start with ~. */
export function stateFolder(): string {
  const configured = process.env.XDG_STATE_HOME ?? "";
  return join(isAbsolute(configured) ? configured : "~/.local/state", "failform");
}
