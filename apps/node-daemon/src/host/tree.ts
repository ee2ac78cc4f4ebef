import { constants, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { withFile } from "@failform/runtime/with-file";

// The kernel's own limit.
export const MAX_LINKS = 40;

/** A host's files, under a folder of this machine. No path or symlink leads out of that folder. */
export class Tree {
  constructor(readonly root: string) {}

  /** The path on the host once its symlinks are followed as the host would. It need not exist. */
  resolve(path: string, { followLast = true } = {}): string {
    const done: string[] = [];
    const left = partsOf(path);
    let links = 0;
    for (let part = left.shift(); part !== undefined; part = left.shift()) {
      if (part === "..") {
        done.pop();
        continue;
      }
      const here = join(this.root, ...done, part);
      if ((left.length === 0 && !followLast) || !lstatIfAny(here)?.isSymbolicLink()) {
        done.push(part);
        continue;
      }
      if (++links > MAX_LINKS)
        throw Object.assign(new Error(`too many levels of symbolic links in "${path}"`), { code: "ELOOP" });
      const target = readlinkSync(here);
      if (target.startsWith("/")) done.length = 0;
      left.unshift(...partsOf(target));
    }
    return `/${done.join("/")}`;
  }

  /** Where the path's own entry is on this machine. If that is a symlink, it must not be followed. */
  locate(path: string): string {
    return join(this.root, this.resolve(path, { followLast: false }));
  }

  lstat(path: string): Stats | undefined {
    return lstatIfAny(this.locate(path));
  }

  stat(path: string): Stats | undefined {
    return this.lstat(this.resolve(path));
  }

  readLink(path: string): string | undefined {
    return this.lstat(path)?.isSymbolicLink() ? readlinkSync(this.locate(path)) : undefined;
  }

  /** Undefined unless it is a regular file: opening a device or a pipe could act, or block. */
  read(path: string): Buffer | undefined {
    const real = this.locate(this.resolve(path));
    if (!lstatIfAny(real)?.isFile()) return undefined;
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    return withFile(real, flags, (file) => readFileSync(file));
  }

  text(path: string): string | undefined {
    return this.read(path)?.toString();
  }

  /** The names in a folder, sorted; none if there is no such folder. */
  list(path: string): string[] {
    return this.stat(path)?.isDirectory() ? readdirSync(this.locate(this.resolve(path))).sort() : [];
  }
}

function partsOf(path: string): string[] {
  return path.split("/").filter((part) => part !== "" && part !== ".");
}

function lstatIfAny(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (error instanceof Error && "code" in error && error.code === "ENOTDIR") return undefined;
    throw error;
  }
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}
