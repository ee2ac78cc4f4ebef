import { configuredPaths } from "../config/expectation.js";
import type { Config } from "../config/merge.js";
import type { Tree } from "../host/tree.js";
import { coreIds, idsOf, SSH_KEYS } from "./accounts.js";
import { type Entry, fileEntry } from "./entry.js";
import { unitLinks } from "./unit-links.js";

/** What should stand at each path. The keys have no symlinks in them, so that a file has one name. */
export type Targets = Map<string, Entry>;

/** `originals` is what stood at the paths that we manage now, and returns if they are dropped. */
export function targetsOf(
  tree: Tree,
  config: Config,
  originals: Targets,
  refuse: (why: string) => void,
): Targets {
  const targets: Targets = new Map();
  const set = (path: string, entry: Entry): void =>
    void targets.set(tree.resolve(path, { followLast: false }), entry);

  for (const wanted of configuredPaths(config)) {
    if (wanted.kind !== "file") {
      set(wanted.path, wanted.kind === "masked" ? { type: "link", target: "/dev/null" } : null);
      continue;
    }
    const ids = idsOf(tree, wanted.user, wanted.group);
    if (typeof ids === "string") refuse(`${ids} to own "${wanted.path}"`);
    else set(wanted.path, fileEntry(wanted.content, wanted.mode, ids));
  }
  if (config.sshKeys.length > 0) {
    const ids = coreIds(tree);
    if (typeof ids === "string") refuse(`${ids} to give SSH keys to`);
    else set(SSH_KEYS, fileEntry(`${config.sshKeys.map((key) => key.trim()).join("\n")}\n`, 0o600, ids));
  }

  for (const [link, entry] of unitLinks(tree, config.units, originals, targets, refuse)) set(link, entry);
  return targets;
}
