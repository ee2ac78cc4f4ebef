import { type FSWatcher, watch } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { toEnvelope } from "@failform/error-envelope";
import { onAbort, pause } from "@failform/runtime/timers";
import type { Tree } from "../host/tree.js";

// An editor's save is several events.
const SETTLE_MS = 100;

/** Wakes the daemon when a path that it cares about changes. */
export class Watcher {
  private watchers: FSWatcher[] = [];
  private changed = new AbortController();
  private complained = false;

  constructor(
    private readonly tree: Tree,
    private readonly log: (line: string) => void,
  ) {}

  /**
   * Watches `paths` on the host, and `configs` on this machine, in place of what it watched. Call it
   * before each check, as a folder that was replaced needs a new watch.
   */
  follow(paths: string[], configs: string[]): void {
    // For each folder, the names in it that matter. Any folder on the way may be moved or made.
    const names = new Map<string, Set<string>>();
    for (const path of paths) {
      for (let step = path; step !== "/"; step = dirname(step)) {
        names.set(dirname(step), (names.get(dirname(step)) ?? new Set<string>()).add(basename(step)));
      }
    }
    const old = this.watchers;
    this.watchers = [];
    for (const [folder, wanted] of names) this.add(() => this.tree.locate(this.tree.resolve(folder)), wanted);
    for (const config of configs.map((path) => resolve(path))) {
      this.add(() => config, new Set(["*"]));
      // A ConfigMap is updated by swapping the link `..data`.
      this.add(() => dirname(config), new Set([basename(config), "..data"]));
    }
    for (const watcher of old) watcher.close();
  }

  /** Resolves at a change since the last wait ended, after `ms`, or when `signal` aborts. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    const { changed } = this;
    const unlink = onAbort(signal, () => changed.abort());
    await pause(ms, changed.signal);
    if (changed.signal.aborted) await pause(SETTLE_MS);
    unlink();
    this.changed = new AbortController();
  }

  private add(locate: () => string, names: Set<string>): void {
    const matters = (name: string | null): boolean => !name || names.has(name) || names.has("*");
    const wake = (): void => this.changed.abort();
    try {
      this.watchers.push(watch(locate(), (_, name) => matters(name) && wake()).on("error", wake));
    } catch (error) {
      const { code = "", message } = toEnvelope(error);
      if (["ENOENT", "ENOTDIR"].includes(code) || this.complained) return;
      this.complained = true;
      this.log(`some changes will be seen only by the periodic check: ${message}`);
    }
  }
}
