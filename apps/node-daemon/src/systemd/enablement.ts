import { basename } from "node:path";
import type { Tree } from "../host/tree.js";
import { installOf } from "./install.js";
import { RUNTIME_FOLDER, UNIT_FOLDER, UnitFiles } from "./unit-files.js";

/** The state in the words of `systemctl is-enabled`. `static` stands for all that cannot be enabled. */
export function enablementOf(tree: Tree, name: string): string {
  const files = new UnitFiles(tree);
  const unit = files.find(name);
  if (!unit) return "not-found";
  if (unit.text === null) return unit.path.startsWith("/run/") ? "masked-runtime" : "masked";
  const { installedAs, dependencies, aliases } = installOf(files, unit);
  const isWantedIn = (folder: string): boolean =>
    dependencyFolders(tree, folder).some((wants) => tree.readLink(`${wants}/${installedAs}`));
  // Units share aliases, such as display-manager.service, and only one of them has the link.
  const isAliased = aliases.some(
    (link) => tree.readLink(link) && basename(files.follow(link)) === basename(unit.path),
  );
  if (isAliased || isWantedIn(UNIT_FOLDER)) return "enabled";
  if (isWantedIn(RUNTIME_FOLDER)) return "enabled-runtime";
  return dependencies.length + aliases.length > 0 ? "disabled" : "static";
}

/** The folders whose symlinks make one unit pull in others. */
export function dependencyFolders(tree: Tree, folder = UNIT_FOLDER): string[] {
  return tree
    .list(folder)
    .flatMap((name) => (/\.(?:wants|requires|upholds)$/.test(name) ? [`${folder}/${name}`] : []));
}
