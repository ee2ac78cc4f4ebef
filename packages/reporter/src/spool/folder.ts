// The spool on disk, version 1:
//   v1-KEY/destination.json               {"url", "complete"}, never a credential
//   v1-KEY/TIME-ORDER-BYTES.json          one report
//   v1-KEY/TIME-ORDER-BYTES.refused.json  one that the destination refused, which only a flush sends
//   v1-KEY/sending                        the lock of the process that is delivering
import { randomBytes } from "node:crypto";
import { open, readdir, rename, rm } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { absolutePath } from "../absolute-path.js";
import type { Address } from "../destinations/destination.js";
import { field } from "../json.js";

const PREFIX = "v1-";
const REFUSED = ".refused.json";
const REPORT_FILE = /^\d{13}-[\da-z]+-(\d+)(?:\.refused)?\.json$/;
const PARTIAL_FILE = /^(\d{13})-\w+\.tmp$/;
const ABANDONED_MS = 3_600_000;
const BLOCK_BYTES = 4096;

const writer = randomBytes(5).toString("hex");
let written = 0;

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

/** Unique across processes, and in the order of reporting. */
export function newReportName(json: string): string {
  return `${uniqueStem()}-${Buffer.byteLength(json)}.json`;
}

export function refusedName(name: string): string {
  return name.replace(/\.json$/, REFUSED);
}

export function isRefused(name: string): boolean {
  return name.endsWith(REFUSED);
}

/** What a report takes on disk, known from its name so that measuring a queue needs only a listing. */
export function bytesOf(name: string): number {
  return Math.ceil(Number(REPORT_FILE.exec(name)?.[1]) / BLOCK_BYTES) * BLOCK_BYTES;
}

/** The names of the reports in a folder. Also clears away what a killed writer left half-written. */
export async function listReports(folder: string): Promise<string[]> {
  const names = await listFolder(folder);
  const abandoned = names.filter((name) => Number(PARTIAL_FILE.exec(name)?.[1]) < Date.now() - ABANDONED_MS);
  await Promise.allSettled(abandoned.map((name) => rm(join(folder, name))));
  return names.filter((name) => REPORT_FILE.test(name));
}

/** The file appears whole or not at all. It outlives a power cut once the folder is synced too. */
export async function writeWhole(folder: string, name: string, text: string): Promise<void> {
  const partial = join(folder, `${uniqueStem()}.tmp`);
  const handle = await open(partial, "wx", 0o600);
  try {
    await handle.writeFile(text);
    await handle.datasync();
    await rename(partial, join(folder, name));
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
}

export async function syncFolder(folder: string): Promise<void> {
  // Some platforms and file systems cannot sync a folder. The files themselves are synced already.
  const handle = await open(folder, "r").catch(() => undefined);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}

async function listFolder(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if (field(error, "code") === "ENOENT") return [];
    throw error;
  }
}

function uniqueStem(): string {
  return `${String(Date.now()).padStart(13, "0")}-${writer}${(written++).toString(36).padStart(7, "0")}`;
}
