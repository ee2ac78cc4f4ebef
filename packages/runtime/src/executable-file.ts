import { accessSync, constants, statSync } from "node:fs";

/** Whether this user may execute it. A folder has the same permission, and is not a program. */
export function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
