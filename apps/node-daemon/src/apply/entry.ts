import {
  chmodSync,
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  lchownSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "@failform/error-envelope";
import { z } from "zod";
import type { Tree } from "../host/tree.js";

const access = { mode: z.int(), uid: z.int(), gid: z.int() };

/** What stands at a path; null for nothing. Every change to a file, and its undoing, is one of these. */
export const entrySchema = z.union([
  z.null(),
  z.object({ type: z.literal("file"), base64: z.string(), ...access }),
  z.object({ type: z.literal("directory"), ...access }),
  z.object({ type: z.literal("link"), target: z.string() }),
]);

export type Entry = z.infer<typeof entrySchema>;

export interface Ids {
  uid: number;
  gid: number;
}

/** Root, or the ordinary user who fills a folder with `--root`. */
export const SELF: Ids = { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 };

// One name a folder will do, as changes are made one at a time. Undoing knows where to look for it.
export const TEMPORARY = ".failform-new";

export function fileEntry(content: Buffer | string, mode: number, ids = SELF): Entry {
  return { type: "file", base64: Buffer.from(content).toString("base64"), mode, ...ids };
}

export function readEntry(tree: Tree, path: string): Entry {
  const stats = tree.lstat(path);
  if (!stats) return null;
  const target = tree.readLink(path);
  if (target !== undefined) return { type: "link", target };
  const ids = { uid: stats.uid, gid: stats.gid };
  if (stats.isDirectory()) return { type: "directory", mode: stats.mode & 0o7777, ...ids };
  const content = tree.read(path);
  if (!content)
    throw new Failure("Unsupported", `"${path}" is a device, a pipe or a socket`, { phase: "plan" });
  return fileEntry(content, stats.mode & 0o7777, ids);
}

/** Puts the entry in place in one step, and makes that durable. Its folder must exist. */
export function writeEntry(tree: Tree, path: string, entry: Entry): void {
  const real = tree.locate(path);
  const temporary = join(dirname(real), TEMPORARY);
  const leftover = tree.lstat(join(dirname(path), TEMPORARY));
  if (leftover) (leftover.isDirectory() ? rmdirSync : unlinkSync)(temporary);
  const now = readEntry(tree, path);
  if (isDeepStrictEqual(now, entry)) return;

  if (entry) {
    create(temporary, entry);
    renameSync(temporary, real);
  } else (now?.type === "directory" ? rmdirSync : unlinkSync)(real);
  withFile(dirname(real), "r", fsyncSync);
}

function create(path: string, entry: NonNullable<Entry>): void {
  if (entry.type === "link") symlinkSync(entry.target, path);
  else if (entry.type === "directory") {
    mkdirSync(path, 0o700);
    lchownSync(path, entry.uid, entry.gid);
    chmodSync(path, entry.mode);
  } else {
    withFile(path, "wx", (file) => {
      writeFileSync(file, entry.base64, "base64");
      // In this order, as a change of owner clears the setuid bit.
      fchownSync(file, entry.uid, entry.gid);
      fchmodSync(file, entry.mode);
      fsyncSync(file);
    });
  }
}

function withFile(path: string, flags: string, use: (file: number) => void): void {
  const file = openSync(path, flags, 0o600);
  try {
    use(file);
  } finally {
    closeSync(file);
  }
}
