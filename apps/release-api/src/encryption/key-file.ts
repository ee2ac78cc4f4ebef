import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { readText } from "@failform/cli-kit/files";
import { Failure, toEnvelope } from "@failform/error-envelope";

/** Empty if there is no such file. */
export async function readKeyFile(path: string): Promise<string> {
  return existsSync(path) ? readText(path) : "";
}

/** Replaces the file whole. It is on disk when this resolves, as the database is about to depend on it. */
export async function writeKeyFile(path: string, text: string, database: string): Promise<void> {
  try {
    const old = statSync(path, { throwIfNoEntry: false });
    const { uid, gid } = old?.size ? old : statSync(database);
    const target = followLinks(path);
    const draft = `${target}.new`;
    await rm(draft, { force: true });
    const file = await open(draft, "wx", 0o600);
    try {
      // Whoever writes it, the server's user must be able to read it.
      if (process.getuid?.() === 0) await file.chown(uid, gid);
      if (old?.size) await file.chmod(old.mode);
      await file.writeFile(text);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
    const folder = await open(dirname(target));
    await folder.sync().finally(() => folder.close());
  } catch (error) {
    throw new Failure("EncryptionKeyNotSaved", `cannot write the key to ${path}`, {
      phase: "store",
      cause: toEnvelope(error, { stack: false }),
      hint: "the database was not changed; make its folder writable, or give a key in FAILFORM_ENCRYPTION_KEY",
    });
  }
}

/** Also to a file that is not there yet: a link is how a key is kept out of the database's folder. */
function followLinks(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return followLinks(resolve(realpathSync(dirname(path)), readlinkSync(path)));
}
