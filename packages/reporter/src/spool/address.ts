// The note in each destination's folder that says whose it is.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { field, parseJson } from "@failform/runtime/json";
import { makeFolder, makeFolderSync } from "@failform/runtime/make-folder";
import { replaceFile, replaceFileSync, syncFolder } from "@failform/runtime/replace-file";
import { publicUrl } from "../destinations/address.js";
import type { Address } from "../destinations/destination.js";
import { draftIn, folderOf, listFiles, listKeys } from "./folder.js";

/** Version 0.1.0 stored a URL's whole path, so `url` is only for sending. */
interface Stored extends Omit<Address, "key"> {
  shown: string;
}

const ADDRESS_FILE = "destination.json";

export async function prepareFolder(folder: string, { url, complete }: Address): Promise<void> {
  const created = await makeFolder(folder, 0o700);
  if (created) await syncFolder(dirname(folder)).catch(() => undefined);
  const stored = await readAddress(folder);
  if (stored.url !== url || stored.complete !== complete) await writeAddress(folder, url, complete);
}

export function prepareFolderSync(folder: string, { url, complete }: Address): void {
  if (existsSync(join(folder, ADDRESS_FILE))) return;
  makeFolderSync(folder, 0o700);
  replaceFileSync(join(folder, ADDRESS_FILE), JSON.stringify({ url, complete }), draftIn(folder));
}

/** The destinations that have reports waiting. */
export async function spooledDestinations(spoolDir: string): Promise<(Address & Stored)[]> {
  const found = [];
  for (const key of await listKeys(spoolDir)) {
    const folder = folderOf(spoolDir, key);
    if ((await listFiles(folder)).length > 0) found.push({ key, ...(await readAddress(folder)) });
    else await forgetPath(folder);
  }
  return found;
}

/** Takes a stored path off the disk once no report needs it. Never rejects. */
export async function forgetPath(folder: string): Promise<void> {
  const { url, shown } = await readAddress(folder);
  try {
    if (url !== shown && (await listFiles(folder)).length === 0) await writeAddress(folder, shown, false);
  } catch {
    // The next flush tries again.
  }
}

async function readAddress(folder: string): Promise<Stored> {
  const address = parseJson(await readFile(join(folder, ADDRESS_FILE), "utf8").catch(() => ""));
  const url = String(field(address, "url"));
  if (!URL.canParse(url)) return { url: folder, shown: folder, complete: false };
  return { url, shown: publicUrl(new URL(url)), complete: field(address, "complete") === true };
}

function writeAddress(folder: string, url: string, complete: boolean): Promise<void> {
  return replaceFile(join(folder, ADDRESS_FILE), JSON.stringify({ url, complete }), draftIn(folder));
}
