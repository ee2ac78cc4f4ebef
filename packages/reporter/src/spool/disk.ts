import { readdirSync, unlinkSync } from "node:fs";
import { readFile, rename, unlink } from "node:fs/promises";
import { join } from "node:path";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { field } from "@failform/runtime/json";
import { absolutePath } from "@failform/runtime/paths";
import { replaceFile, replaceFileSync, syncFolder } from "@failform/runtime/replace-file";
import type { Address } from "../destinations/destination.js";
import { jsonOf } from "../entry.js";
import { prepareFolder, prepareFolderSync } from "./address.js";
import { joinReports, type SpoolFile, splitReports } from "./file.js";
import { draftIn, filesAmong, folderOf, listFiles } from "./folder.js";
import { type Batch, SpoolSpace } from "./space.js";

// How long the measured size is trusted, as other processes change it too. A long listing is made less often.
const MEASURE_MS = 1000;
const MEASURE_MS_A_FILE = 0.2;

/** One destination's folder, and the account of it. What ends in `Sync` is for when the event loop cannot turn. */
export class Disk {
  readonly folder: string;
  readonly space: SpoolSpace;
  /** What this process has made of the files that the disk would not let it rename or delete, by stem. */
  private readonly stuck = new Map<string, SpoolFile | null>();
  private trustedUntil = -Infinity;

  constructor(
    spoolDir: string,
    private readonly address: Address,
    maxBytes: number,
  ) {
    // Without a working folder, writing will fail, and fall back to memory with a warning.
    this.folder = folderOf(absolutePath(spoolDir) ?? spoolDir, address.key);
    this.space = new SpoolSpace(maxBytes);
  }

  /** Never rejects: if this fails, so will the writes, and they say why. */
  async measure({ afresh = false } = {}): Promise<void> {
    if (!afresh && performance.now() < this.trustedUntil) return;
    try {
      await prepareFolder(this.folder, this.address);
      const files = await listFiles(this.folder);
      this.space.reset(files);
      this.trustedUntil = performance.now() + MEASURE_MS + files.length * MEASURE_MS_A_FILE;
    } catch {
      // See above.
    }
  }

  measureSync(): void {
    // It fails if nothing was written there yet, or nothing can be.
    ignoringErrors(() => this.space.reset(filesAmong(readdirSync(this.folder))));
  }

  async list(): Promise<SpoolFile[]> {
    const files = await listFiles(this.folder).catch(() => []);
    return files.flatMap((file) => (this.stuck.has(file.stem) ? (this.stuck.get(file.stem) ?? []) : file));
  }

  /** The reports that are left in it. Nothing if another process has had it. Rejects if it cannot be read now. */
  async read({ name, done }: SpoolFile): Promise<string[] | undefined> {
    try {
      return splitReports(await readFile(join(this.folder, name), "utf8")).slice(done);
    } catch (error) {
      if (field(error, "code") === "ENOENT") return undefined;
      throw error;
    }
  }

  async write({ file, entries }: Batch): Promise<void> {
    const text = joinReports(entries.map(jsonOf));
    const write = (): Promise<void> => replaceFile(join(this.folder, file.name), text, draftIn(this.folder));
    // Someone may have cleared the spool away.
    await write().catch(() => prepareFolder(this.folder, this.address).then(write));
  }

  writeSync({ file, entries }: Batch): void {
    prepareFolderSync(this.folder, this.address);
    replaceFileSync(join(this.folder, file.name), joinReports(entries.map(jsonOf)), draftIn(this.folder));
  }

  /** Stores one report if there is room as it is, and resolves to whether it did. */
  async writeOne(file: SpoolFile, json: string): Promise<boolean> {
    if (!this.space.fits(file.bytes, file.rank)) return false;
    try {
      await replaceFile(join(this.folder, file.name), json, draftIn(this.folder));
    } catch {
      return false;
    }
    this.space.add(file);
    await syncFolder(this.folder).catch(() => undefined);
    return true;
  }

  /** Renames a file, or with `null` deletes it. Resolves to the file as it is to be read from now on. */
  async replace(file: SpoolFile, next: SpoolFile | null): Promise<SpoolFile | null> {
    const path = join(this.folder, file.name);
    this.space.remove(file);
    if (next) this.space.add(next);
    try {
      await (next ? rename(path, join(this.folder, next.name)) : unlink(path));
      this.stuck.delete(file.stem);
      return next;
    } catch (error) {
      if (field(error, "code") === "ENOENT") return null;
      const kept = next && { ...next, name: file.name };
      this.stuck.set(file.stem, kept);
      return kept;
    }
  }

  /** Resolves to whether it was still there to delete. */
  evict({ name }: SpoolFile): Promise<boolean> {
    return unlink(join(this.folder, name)).then(
      () => true,
      () => false,
    );
  }

  evictSync({ name }: SpoolFile): boolean {
    try {
      unlinkSync(join(this.folder, name));
      return true;
    } catch {
      return false;
    }
  }
}
