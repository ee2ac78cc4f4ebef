import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/merge.js";
import type { Tree } from "../host/tree.js";
import { coreIds, planPassword, SHADOW, SSH_FOLDER } from "./accounts.js";
import { type Entry, readEntry, SELF, TEMPORARY } from "./entry.js";
import { FORCE_FILE, STATE_FOLDER, type State } from "./state.js";
import { targetsOf } from "./targets.js";

const ORIGINALS = `${STATE_FOLDER}/originals`;

export interface Change {
  path: string;
  from: Entry;
  to: Entry;
  /** `backup` is our own bookkeeping, and `account` needs neither a drain nor a reboot. */
  purpose: "config" | "account" | "backup";
}

export interface FilePlan extends Pick<State, "paths" | "originalPassword"> {
  changes: Change[];
}

/** The changes that lead from the files as they are to the config's. It only reads. */
export function planFiles(tree: Tree, config: Config, state: State, refuse: (why: string) => void): FilePlan {
  const originals = new Map(state.paths.map((path) => [path, readEntry(tree, ORIGINALS + path)]));
  const targets = targetsOf(tree, config, originals, refuse);
  const [stateFolder, sshFolder] = [tree.resolve(STATE_FOLDER), tree.resolve(SSH_FOLDER)];
  const changes = new Map<string, Change>();

  function addFolder(path: string, purpose: Change["purpose"]): void {
    const entry = changes.get(path)?.to ?? targets.get(path) ?? readEntry(tree, path);
    if (entry && entry.type !== "directory") refuse(`"${path}" would have to be both a file and a directory`);
    if (entry || path === stateFolder) return;
    const core = isWithin(path, sshFolder) || path === dirname(sshFolder) ? coreIds(tree) : "";
    add(
      path,
      {
        type: "directory",
        ...(typeof core === "string" ? { mode: 0o755, ...SELF } : { mode: 0o700, ...core }),
      },
      purpose,
    );
  }

  function add(given: string, to: Entry, purpose: Change["purpose"]): void {
    const path = tree.resolve(given, { followLast: false });
    const from = readEntry(tree, path);
    if (isDeepStrictEqual(from, to)) return;
    if (from?.type === "directory") refuse(`"${path}" is a directory`);
    if (to) addFolder(dirname(path), purpose);
    changes.set(path, { path, from, to, purpose });
  }

  const purposeOf = (path: string): Change["purpose"] => (isWithin(path, sshFolder) ? "account" : "config");
  for (const [path, original] of originals) {
    if (targets.has(path)) continue;
    add(path, original, purposeOf(path));
    add(ORIGINALS + path, null, "backup");
  }
  for (const [path, entry] of targets) {
    const isReserved = path === tree.resolve(FORCE_FILE) || path.split("/").includes(TEMPORARY);
    if (isReserved || isWithin(path, stateFolder) || isWithin(stateFolder, path)) {
      refuse(`"${path}" is the daemon's own`);
    }
    // A backup outlives a state file that was lost, and by then the host's copy is ours.
    const isBackedUp = originals.has(path) || tree.lstat(ORIGINALS + path)?.isDirectory() === false;
    if (!isBackedUp) add(ORIGINALS + path, readEntry(tree, path), "backup");
    add(path, entry, purposeOf(path));
  }

  const password = planPassword(tree, config, state.originalPassword);
  if (typeof password === "string") refuse(password);
  else if (password.shadow) add(SHADOW, password.shadow, "account");
  const originalPassword = typeof password === "string" ? null : password.original;
  return { changes: [...changes.values()], paths: [...targets.keys()].sort(), originalPassword };
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}
