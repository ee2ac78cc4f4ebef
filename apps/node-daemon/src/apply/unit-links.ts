import type { Unit } from "../config/merge.js";
import type { Tree } from "../host/tree.js";
import {
  findUnit,
  installLinks,
  isLinkTo,
  linksTo,
  type ReadUnit,
  unitReader,
} from "../systemd/enablement.js";
import { presetOf } from "../systemd/presets.js";
import type { Targets } from "./targets.js";

/** The symlinks to make and to remove, so that the units are enabled once `targets` are written. */
export function unitLinks(
  tree: Tree,
  units: Unit[],
  originals: Targets,
  targets: Targets,
  refuse: (why: string) => void,
): Targets {
  const keyOf = (path: string): string => tree.resolve(path, { followLast: false });
  const planned = new Map([...originals, ...targets]);
  const read: ReadUnit = (path) => {
    const entry = planned.get(keyOf(path));
    if (entry === undefined) return unitReader(tree)(path);
    if (entry?.type === "link") return unitReader(tree)(entry.target);
    return entry?.type === "file" ? Buffer.from(entry.base64, "base64").toString() : undefined;
  };
  /** The link's own words, if it leads to the target already. */
  const existing = (link: string, target: string): string | undefined =>
    tree.resolve(link) === tree.resolve(target) ? tree.readLink(link) : undefined;
  const isTaken = (link: string): boolean => {
    const entry = planned.get(keyOf(link));
    if (entry === undefined) return tree.lstat(link)?.isFile() === true;
    return entry?.type === "file" || (entry !== null && targets.has(keyOf(link)));
  };
  const links: Targets = new Map();

  function enable(name: string): void {
    const unit = findUnit(name, read);
    if (typeof unit?.text !== "string") {
      refuse(`unit "${name}" is ${unit ? "masked" : "not on the host"}, and so cannot be enabled`);
    }
    for (const [link, target] of installLinks(name, read)) {
      // An alias may be the unit's own name, or another's.
      if (link === target) continue;
      if (isTaken(link)) refuse(`enabling unit "${name}" would replace "${link}" with a link`);
      links.set(link, { type: "link", target: existing(link, target) ?? target });
    }
  }

  function disable(name: string): void {
    // Links that we removed before stay managed, or they would be put back as originals.
    const removed = [...originals.keys()].filter((path) => isLinkTo(path, name));
    const own = [...installLinks(name, read)]
      .filter(([link, target]) => originals.has(keyOf(link)) || existing(link, target))
      .map(([link]) => link);
    for (const link of [...own, ...linksTo(tree, name), ...removed]) {
      if (!targets.has(keyOf(link)) && !links.has(link)) links.set(link, null);
    }
  }

  for (const { name, contents, enabled } of units.filter(({ mask }) => !mask)) {
    const wanted = enabled ?? (contents ? presetOf(tree, name) : null);
    if (wanted !== null) (wanted ? enable : disable)(name);
  }
  return links;
}
