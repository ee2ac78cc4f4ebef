import { statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder } from "@failform/runtime/make-folder";

/** Makes the file and its folders, if missing, for their owner only. SQLite gives its journal the same mode. */
export async function createPrivately(path: string): Promise<void> {
  await makeFolder(dirname(path), 0o700);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`${path} is a folder`);
  // Only a new file is opened: closing a file drops every lock that this process has on it.
  if (!existing) writeFileSync(path, "", { flag: "a", mode: 0o600 });
}
