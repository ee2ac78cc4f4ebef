import { existsSync, mkdirSync } from "node:fs";
import { mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";

/**
 * Makes a folder and its parents, and resolves to whether it is new. Node's own recursive mkdir tries
 * for ever where a parent exists but says ENOENT, as a deleted folder or a pseudo file system does.
 */
export async function makeFolder(path: string, mode?: number, mayLackParent = true): Promise<boolean> {
  try {
    await mkdir(path, { mode });
    return true;
  } catch (error) {
    const { code }: NodeJS.ErrnoException = Object(error);
    if (code === "EEXIST" && (await stat(path)).isDirectory()) return false;
    if (code !== "ENOENT" || !mayLackParent || dirname(path) === path) throw error;
    await makeFolder(dirname(path), mode);
    return makeFolder(path, mode, false);
  }
}

export function makeFolderSync(path: string, mode?: number): void {
  if (existsSync(path)) return;
  if (dirname(path) !== path) makeFolderSync(dirname(path), mode);
  mkdirSync(path, { mode });
}
