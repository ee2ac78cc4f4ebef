import { existsSync, realpathSync, statSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { readText } from "@failform/cli-kit/files";
import { Failure, toEnvelope } from "@failform/error-envelope";

/** Empty if there is no such file. */
export async function readKeyFile(path: string): Promise<string> {
  return existsSync(path) ? readText(path) : "";
}

/** Replaces the file whole. It is on disk when this resolves, as the database is about to depend on it. */
export async function writeKeyFile(path: string, text: string): Promise<void> {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  const draft = `${target}.new`;
  try {
    await rm(draft, { force: true });
    const file = await open(draft, "wx", 0o600);
    try {
      // After a rotation by root, the server's user must still be able to read it.
      if (old && process.getuid?.() === 0) await file.chown(old.uid, old.gid);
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
