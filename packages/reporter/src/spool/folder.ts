// The spool on disk, version 1:
//   v1-KEY/destination.json          {"url", "complete"}, never a credential
//   v1-KEY/TIME-ORDER-BYTES.json     one report
//   v1-KEY/sending                   the lock of the process that is delivering
import { randomBytes } from "node:crypto";
import { open, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";
import { absolutePath } from "../absolute-path.js";
import type { Address } from "../destinations/destination.js";
import { field, parseJson } from "../json.js";
import { makeFolder } from "../make-folder.js";

const PREFIX = "v1-";
const ADDRESS_FILE = "destination.json";
const REPORT_FILE = /^\d{13}-[\da-z]+-(\d+)\.json$/;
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

export function folderOf(spoolDir: string, { key }: Address): string {
  return join(spoolDir, PREFIX + key);
}

/** Unique across processes, and in the order of reporting. */
export function newReportName(json: string): string {
  return `${uniqueStem()}-${Buffer.byteLength(json)}.json`;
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

export async function prepareFolder(folder: string, { url, complete }: Address): Promise<void> {
  const created = await makeFolder(folder, 0o700);
  if (created) await syncFolder(dirname(folder));
  const address = JSON.stringify({ url, complete });
  if ((await readAddress(folder)) !== address) await writeWhole(folder, ADDRESS_FILE, address);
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

/** The destinations that have reports waiting. */
export async function spooledDestinations(spoolDir: string): Promise<(Address & { pending: number })[]> {
  const found = [];
  for (const name of await listFolder(spoolDir)) {
    const folder = join(spoolDir, name);
    const pending = name.startsWith(PREFIX) ? (await listReports(folder)).length : 0;
    if (pending === 0) continue;
    const address = parseJson(await readAddress(folder));
    const url = String(field(address, "url") ?? folder);
    found.push({
      key: name.slice(PREFIX.length),
      url,
      complete: field(address, "complete") === true,
      pending,
    });
  }
  return found;
}

function readAddress(folder: string): Promise<string> {
  return readFile(join(folder, ADDRESS_FILE), "utf8").catch(() => "");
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
