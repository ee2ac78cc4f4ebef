import { readFile, rename, unlink } from "node:fs/promises";
import { join } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { absolutePath } from "../absolute-path.js";
import type { Address } from "../destinations/destination.js";
import { field } from "../json.js";
import { forgetPath, prepareFolder } from "./address.js";
import {
  bytesOf,
  folderOf,
  isRefused,
  listReports,
  newReportName,
  refusedName,
  syncFolder,
  writeWhole,
} from "./folder.js";
import { whileLocked } from "./lock.js";

/** Where a report went: `full` means nowhere. */
export type Placement = "disk" | "memory" | "full";

interface Arrival {
  name: string;
  json: string;
  settle: (placement: Placement) => void;
}

const MAX_MEMORY_BYTES = 32 * 2 ** 20;
// Written side by side, under one sync of the folder.
const GROUP_SIZE = 32;
// How long the queue's measured size is trusted, as other processes change it too.
const MEASURE_MS = 1000;

/**
 * The reports that wait for one destination: on disk, or in memory where that is full or fails.
 * Refused reports share the disk, and are the first to give way. Then the newest do, so a stored report
 * that was not refused is never dropped for room.
 */
export class Queue {
  /** Told how many refused reports were deleted for room. */
  onEviction?: (count: number) => void;
  private readonly folder: string;
  private readonly memory = new Map<string, string>();
  /** Done with, but still on a disk that would not let go of them. */
  private readonly undeletable = new Set<string>();
  /** Set aside, oldest first, as last measured. */
  private refused = new Set<string>();
  /** Set aside, but to be sent once more. */
  private recalled = new Set<string>();
  private readonly arrivals: Arrival[] = [];
  private writing?: Promise<void>;
  private memoryBytes = 0;
  private diskBytes = 0;
  private measuredAt = -Infinity;
  private trouble?: "full" | "unwritable";

  constructor(
    spoolDir: string,
    private readonly address: Address,
    private readonly warn: (message: string) => void,
    private readonly maxBytes = 128 * 2 ** 20,
  ) {
    // Without a working folder, writing will fail, and fall back to memory with a warning.
    this.folder = folderOf(absolutePath(spoolDir) ?? spoolDir, address);
  }

  add(json: string, name = newReportName(json)): Promise<Placement> {
    return new Promise((settle) => {
      this.arrivals.push({ name, json, settle });
      this.writing ??= this.writeArrivals();
    });
  }

  /** Resolves when everything added so far has been placed. */
  async settled(): Promise<void> {
    await this.writing;
  }

  /** Those in memory first, as they end with the process. Then the oldest. */
  async list(): Promise<string[]> {
    const onDisk = await listReports(this.folder).catch(() => []);
    const due = onDisk.filter((name) => (isRefused(name) ? this.recalled.has(name) : true));
    return [...this.memory.keys(), ...due.filter((name) => !this.undeletable.has(name)).sort()];
  }

  /** Lists what is set aside by now, until it is delivered or refused again. */
  async recallRefused(): Promise<void> {
    this.recalled = new Set((await listReports(this.folder).catch(() => [])).filter(isRefused));
  }

  /** How many reports are on disk without being listed. */
  async countSetAside(): Promise<number> {
    const onDisk = await listReports(this.folder).catch(() => []);
    return onDisk.filter((name) => isRefused(name) || this.undeletable.has(name)).length;
  }

  /** Takes a refused report off the list. Resolves to whether it is on disk. */
  async setAside(name: string): Promise<boolean> {
    if (this.recalled.delete(name)) return true;
    const json = this.memory.get(name);
    if (json !== undefined) {
      await this.remove(name);
      return (await this.add(json, refusedName(name))) === "disk";
    }
    await rename(join(this.folder, name), join(this.folder, refusedName(name))).then(
      () => this.refused.add(refusedName(name)),
      () => this.undeletable.add(name),
    );
    return true;
  }

  /** Moves what is only in memory to the disk, as far as that now takes it. Not for use during a delivery. */
  async close(): Promise<void> {
    const held = [...this.memory];
    this.memory.clear();
    this.memoryBytes = 0;
    this.measuredAt = -Infinity;
    await Promise.all(held.map(([name, json]) => this.add(json, name)));
    await forgetPath(this.folder);
  }

  isInMemory(name: string): boolean {
    return this.memory.has(name);
  }

  /** Nothing if another process has delivered it. Rejects if it is there but cannot be read now. */
  async read(name: string): Promise<string | undefined> {
    try {
      return this.memory.get(name) ?? (await readFile(join(this.folder, name), "utf8"));
    } catch (error) {
      if (field(error, "code") === "ENOENT") return undefined;
      throw error;
    }
  }

  async remove(name: string): Promise<void> {
    if (this.memory.delete(name)) {
      this.memoryBytes -= bytesOf(name);
      return;
    }
    this.diskBytes -= bytesOf(name);
    await unlink(join(this.folder, name)).catch((error) => {
      if (field(error, "code") !== "ENOENT") this.undeletable.add(name);
    });
  }

  exclusively<T>(work: () => Promise<T>): Promise<T | undefined> {
    return whileLocked(this.folder, work);
  }

  private async writeArrivals(): Promise<void> {
    while (this.arrivals.length > 0) {
      // If this fails, so will the writes, and they say why.
      await this.measure().catch(() => undefined);
      const group = this.arrivals.splice(0, GROUP_SIZE);
      await this.makeRoom(group.map(({ name }) => bytesOf(name)));
      const placements = await Promise.all(group.map((arrival) => this.place(arrival)));
      if (placements.includes("disk")) await syncFolder(this.folder);
      for (const [index, placement] of placements.entries()) group[index]?.settle(placement);
    }
    this.writing = undefined;
  }

  private async measure(): Promise<void> {
    if (performance.now() - this.measuredAt < MEASURE_MS) return;
    await prepareFolder(this.folder, this.address);
    const names = await listReports(this.folder);
    this.diskBytes = names.reduce((sum, name) => sum + bytesOf(name), 0);
    this.refused = new Set(names.filter(isRefused).sort());
    this.measuredAt = performance.now();
  }

  private async makeRoom(sizes: number[]): Promise<void> {
    const needed = sizes.reduce((sum, bytes) => sum + (bytes > this.maxBytes ? 0 : bytes), 0);
    let evicted = 0;
    for (const name of this.refused) {
      if (this.diskBytes + needed <= this.maxBytes) break;
      this.refused.delete(name);
      try {
        await unlink(join(this.folder, name));
        evicted++;
      } catch (error) {
        if (field(error, "code") !== "ENOENT") continue;
      }
      this.diskBytes -= bytesOf(name);
    }
    if (evicted > 0) this.onEviction?.(evicted);
  }

  private async place(arrival: Arrival): Promise<Placement> {
    const { name, json } = arrival;
    const bytes = bytesOf(name);
    if (this.diskBytes + bytes > this.maxBytes) {
      return this.hold(
        arrival,
        "full",
        `the spool is full, so new reports are kept in memory only: ${this.folder}`,
      );
    }
    this.diskBytes += bytes;
    try {
      await writeWhole(this.folder, name, json).catch(async () => {
        // Someone may have cleared the spool away.
        await prepareFolder(this.folder, this.address);
        await writeWhole(this.folder, name, json);
      });
      if (isRefused(name)) this.refused.add(name);
      if (this.memory.size === 0) this.trouble = undefined;
      return "disk";
    } catch (error) {
      this.diskBytes -= bytes;
      const why = toEnvelope(error).message;
      return this.hold(
        arrival,
        "unwritable",
        `cannot write to the spool, so reports are kept in memory only: ${why}`,
      );
    }
  }

  private hold({ name, json }: Arrival, trouble: "full" | "unwritable", warning: string): Placement {
    if (isRefused(name)) return "full";
    if (this.trouble !== trouble) this.warn(warning);
    this.trouble = trouble;
    const bytes = bytesOf(name);
    if (this.memoryBytes + bytes > Math.min(this.maxBytes, MAX_MEMORY_BYTES)) return "full";
    this.memoryBytes += bytes;
    this.memory.set(name, json);
    return "memory";
  }
}
