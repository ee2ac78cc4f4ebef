import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Nothing if the folder that `path` is relative to is gone. A shell does not expand the ~ in `file:~/x`. */
export function absolutePath(path: string): string | undefined {
  try {
    return path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(path);
  } catch {
    return undefined;
  }
}
