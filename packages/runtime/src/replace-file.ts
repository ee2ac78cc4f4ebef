// The libraries for this add signal handlers, which would change how the program that reports ends.

import { fchmodSync, fchownSync, fsyncSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { ignoringErrors } from "./ignoring-errors.js";
import { withFile } from "./with-file.js";

interface ReplaceOptions {
  /** Where the text is written first, on the same file system. What a crash left there is overwritten. */
  draft?: string;
  /** Whether the text must be on disk before it has the name. True by default. */
  flush?: boolean;
}

/**
 * The file appears whole or not at all, readable by its owner alone. It outlives a power cut once its folder is
 * synced too.
 */
export async function replaceFile(
  path: string,
  text: string | AsyncIterable<string>,
  { draft = `${path}.tmp`, flush = true }: ReplaceOptions = {},
): Promise<void> {
  try {
    await rm(draft, { force: true });
    await writeFile(draft, text, { flag: "wx", mode: 0o600, flush });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error;
  }
}

/** The same for where nothing may wait, as at exit. `owner` and `mode` apply before the file has its name. */
export function replaceFileSync(
  path: string,
  text: string,
  options: ReplaceOptions & { owner?: { uid: number; gid: number }; mode?: number } = {},
): void {
  const { draft = `${path}.tmp`, flush = true, owner, mode } = options;
  try {
    rmSync(draft, { force: true });
    // By descriptor: whoever owns the folder could put a link in the draft's place.
    withFile(draft, "wx", (file) => {
      if (owner) fchownSync(file, owner.uid, owner.gid);
      if (mode !== undefined) fchmodSync(file, mode);
      writeFileSync(file, text);
      if (flush) fsyncSync(file);
    });
    renameSync(draft, path);
  } catch (error) {
    ignoringErrors(() => rmSync(draft, { force: true }));
    throw error;
  }
}

/** Makes the names in a folder outlive a power cut. It fails on the few file systems that cannot. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

export function syncFolderSync(folder: string): void {
  withFile(folder, "r", fsyncSync);
}
