import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Tree } from "../host/tree.js";
import { type Entry, fileEntry, writeEntry } from "./entry.js";
import { STATE_FOLDER } from "./state.js";

/** Writes one of our own JSON files. Their folder is private, as it holds copies of the host's files. */
export function store(tree: Tree, path: string, value: object): void {
  const folder = tree.locate(tree.resolve(STATE_FOLDER));
  mkdirSync(dirname(folder), { recursive: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeEntry(tree, path, storedEntry(value));
}

export function storedEntry(value: object): Entry {
  return fileEntry(`${JSON.stringify(value, null, 2)}\n`, 0o600);
}
