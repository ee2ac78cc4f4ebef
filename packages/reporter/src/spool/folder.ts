// The spool on disk, version 1:
//   v1-KEY/destination.json  {"url", "complete"}, never a credential
//   v1-KEY/TIME-….json       reports, as file.ts describes
//   v1-KEY/sending           the lock of the process that is delivering
import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { absolutePath } from "../absolute-path.js";
import type { Address } from "../destinations/destination.js";
import { field } from "../json.js";
import { parseName, type SpoolFile, uniqueStem } from "./file.js";

const PREFIX = "v1-";
const PARTIAL_FILE = /^(\d{13})-\w+\.tmp$/;
const ABANDONED_MS = 3_600_000;
const NEW_AND_SYNCED = { flag: "wx", mode: 0o600, flush: true };

export function defaultSpoolDir(): string {
  const state = process.env.XDG_STATE_HOME;
  // A container's user may have no home. Writing will then fail, and fall back to memory with a warning.
  const base = state && isAbsolute(state) ? state : absolutePath("~/.local/state");
  return join(base ?? "/nonexistent/.local/state", "failform", "spool");
}

export function folderOf(spoolDir: string, { key }: Pick<Address, "key">): string {
  return join(spoolDir, PREFIX + key);
}

export async function listKeys(spoolDir: string): Promise<string[]> {
  const names = await listFolder(spoolDir);
  return names.filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));
}

/** The files of reports in a folder, oldest first. Also clears away what a killed writer left half-written. */
export async function listFiles(folder: string): Promise<SpoolFile[]> {
  const names = await listFolder(folder);
  const abandoned = names.filter((name) => Number(PARTIAL_FILE.exec(name)?.[1]) < Date.now() - ABANDONED_MS);
  await Promise.allSettled(abandoned.map((name) => rm(join(folder, name))));
  return filesAmong(names);
}

export function filesAmong(names: string[]): SpoolFile[] {
  return names.sort().flatMap((name) => parseName(name) ?? []);
}

/** The file appears whole or not at all. It outlives a power cut once the folder is synced too. */
export async function writeWhole(folder: string, name: string, text: string): Promise<void> {
  const partial = join(folder, `${uniqueStem()}.tmp`);
  try {
    await writeFile(partial, text, NEW_AND_SYNCED);
    await rename(partial, join(folder, name));
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw error;
  }
}

export function writeWholeSync(folder: string, name: string, text: string): void {
  const partial = join(folder, `${uniqueStem()}.tmp`);
  try {
    writeFileSync(partial, text, NEW_AND_SYNCED);
    renameSync(partial, join(folder, name));
  } finally {
    rmSync(partial, { force: true });
  }
}

export async function syncFolder(folder: string): Promise<void> {
  // Some platforms and file systems cannot sync a folder. The files themselves are synced already.
  const handle = await open(folder, "r").catch(() => undefined);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}

export function syncFolderSync(folder: string): void {
  try {
    const descriptor = openSync(folder, "r");
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    // As above.
  }
}

async function listFolder(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if (field(error, "code") === "ENOENT") return [];
    throw error;
  }
}
