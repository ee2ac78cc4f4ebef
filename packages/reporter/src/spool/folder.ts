// The spool on disk, version 1:
//   v1-KEY/destination.json  {"url", "complete"}, never a credential
//   v1-KEY/TIME-….json       reports, as file.ts describes
//   v1-KEY/TIME-ORDER.tmp    a file that is being written
//   v1-KEY/sending           the lock of the process that is delivering
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { field } from "@failform/runtime/json";
import { absolutePath, stateFolder } from "@failform/runtime/paths";
import { parseName, type SpoolFile, uniqueStem } from "./file.js";

const PREFIX = "v1-";
const DRAFT_FILE = /^(\d{13})-\w+\.tmp$/;
const ABANDONED_MS = 3_600_000;

export function defaultSpoolDir(): string {
  // A container's user may have no home. Writing will then fail, and fall back to memory with a warning.
  return join(absolutePath(stateFolder()) ?? "/nonexistent/.local/state/failform", "spool");
}

export function folderOf(spoolDir: string, key: string): string {
  return join(spoolDir, PREFIX + key);
}

export async function listKeys(spoolDir: string): Promise<string[]> {
  const names = await listFolder(spoolDir);
  return names.filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length));
}

/** The files of reports in a folder, oldest first. Also clears away what a killed writer left half-written. */
export async function listFiles(folder: string): Promise<SpoolFile[]> {
  const names = await listFolder(folder);
  const abandoned = names.filter((name) => Number(DRAFT_FILE.exec(name)?.[1]) < Date.now() - ABANDONED_MS);
  await Promise.allSettled(abandoned.map((name) => rm(join(folder, name))));
  return filesAmong(names);
}

export function filesAmong(names: string[]): SpoolFile[] {
  return names.sort().flatMap((name) => parseName(name) ?? []);
}

/** Where a file is written before it has its name. The time in it shows when a killed writer left it. */
export function draftIn(folder: string): { draft: string } {
  return { draft: join(folder, `${uniqueStem()}.tmp`) };
}

async function listFolder(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if (field(error, "code") === "ENOENT") return [];
    throw error;
  }
}
