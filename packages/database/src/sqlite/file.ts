import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Makes the file and its folders, if missing, for their owner only. SQLite gives its journal the same mode. */
export function createPrivately(path: string): void {
  makeFolder(dirname(path));
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`${path} is a folder`);
  // Only a new file is opened: closing a file drops every lock that this process has on it.
  if (!existing) writeFileSync(path, "", { flag: "a", mode: 0o600 });
}

// Node's recursive mkdir tries for ever where a parent exists but says ENOENT, as a deleted folder does.
function makeFolder(path: string): void {
  if (existsSync(path) || dirname(path) === path) return;
  makeFolder(dirname(path));
  try {
    mkdirSync(path, { mode: 0o700 });
  } catch (error) {
    // Another process may be starting too.
    if (!existsSync(path)) throw error;
  }
}
