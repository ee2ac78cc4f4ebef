// Enabling a unit is making symlinks. Doing that here, and not through systemctl, lets it work on a
// disk that is not booted, and be undone like any other change to a file.
import { basename, dirname } from "node:path";
import type { Tree } from "../host/tree.js";

export const UNIT_FOLDER = "/etc/systemd/system";
const RUNTIME_FOLDER = "/run/systemd/system";
const SEARCH_PATH = [
  UNIT_FOLDER,
  RUNTIME_FOLDER,
  "/run/systemd/generator",
  "/usr/local/lib/systemd/system",
  "/usr/lib/systemd/system",
  "/lib/systemd/system",
  "/run/systemd/generator.late",
];
const DEPENDENCIES = { WantedBy: "wants", RequiredBy: "requires", UpheldBy: "upholds" };
const DEPENDENCY_FOLDER = /\.(?:wants|requires|upholds)$/;

/** Gives the text at a path, or null for a link to /dev/null. */
export type ReadUnit = (path: string) => string | null | undefined;

export interface UnitFile {
  path: string;
  /** Null when it is masked. */
  text: string | null;
}

/** The state in the words of `systemctl is-enabled`. `static` stands for all that cannot be enabled. */
export function enablementOf(tree: Tree, name: string): string {
  const read = unitReader(tree);
  const unit = findUnit(name, read);
  if (!unit) return "not-found";
  if (unit.text === null) return unit.path.startsWith("/run/") ? "masked-runtime" : "masked";
  const own = installLinks(name, read, { also: false });
  // Units share aliases, such as display-manager.service, and only one of them has the link.
  const fileOf = (path: string): string => basename(tree.resolve(path));
  const aliased = [...own].some(([link, target]) => tree.readLink(link) && fileOf(link) === fileOf(target));
  if (aliased || linksTo(tree, name).length > 0) return "enabled";
  if (linksTo(tree, name, RUNTIME_FOLDER).length > 0) return "enabled-runtime";
  return own.size > 0 ? "disabled" : "static";
}

export function unitReader(tree: Tree): ReadUnit {
  return (path) => (tree.resolve(path) === "/dev/null" ? null : tree.text(path));
}

/** An instance, such as `getty@tty1.service`, falls back on its template. */
export function findUnit(name: string, read: ReadUnit): UnitFile | undefined {
  for (const file of new Set([name, name.replace(/@.*\./, "@.")])) {
    for (const folder of SEARCH_PATH) {
      const text = read(`${folder}/${file}`);
      if (text !== undefined) return { path: `${folder}/${file}`, text };
    }
  }
  return undefined;
}

/** The symlinks that the unit's `[Install]` section asks for, each with its target. */
export function installLinks(name: string, read: ReadUnit, { also = true } = {}): Map<string, string> {
  const links = new Map<string, string>();
  // A set also visits what is added on the way, and each only once.
  const names = new Set([name]);
  for (const member of names) {
    const unit = findUnit(member, read);
    if (!unit?.text) continue;
    const install = installSection(unit.text);
    const instance = /@(.+)\./.exec(member)?.[1] ?? install.get("DefaultInstance")?.[0] ?? "";
    const full = member.replace("@.", `@${instance}.`);
    const specifiers: Record<string, string> = {
      i: instance,
      n: full,
      N: full.replace(/\.\w+$/, ""),
      p: full.replace(/(?:@.*)?\.\w+$/, ""),
    };
    const words = (key: string): string[] =>
      (install.get(key) ?? []).map((word) =>
        word.replace(/%(\w)/g, (all, id: string) => specifiers[id] ?? all),
      );
    for (const [key, suffix] of Object.entries(DEPENDENCIES)) {
      for (const target of words(key)) links.set(`${UNIT_FOLDER}/${target}.${suffix}/${full}`, unit.path);
    }
    for (const alias of words("Alias")) {
      links.set(`${UNIT_FOLDER}/${alias.replace("@.", `@${instance}.`)}`, unit.path);
    }
    if (also) for (const other of words("Also")) names.add(other);
  }
  return links;
}

/** The symlinks that now make other units pull this one in. */
export function linksTo(tree: Tree, name: string, folder = UNIT_FOLDER): string[] {
  return dependencyFolders(tree, folder)
    .map((dependencies) => `${dependencies}/${name}`)
    .filter((link) => tree.readLink(link));
}

export function dependencyFolders(tree: Tree, folder = UNIT_FOLDER): string[] {
  return tree.list(folder).flatMap((name) => (DEPENDENCY_FOLDER.test(name) ? [`${folder}/${name}`] : []));
}

export function isLinkTo(path: string, name: string): boolean {
  return basename(path) === name && DEPENDENCY_FOLDER.test(dirname(path));
}

function installSection(text: string): Map<string, string[]> {
  const settings = new Map<string, string[]>();
  let inside = false;
  for (const line of text
    .replace(/^\s*[#;].*\n/gm, "")
    .replace(/\\\r?\n/g, " ")
    .split("\n")) {
    if (line.trim().startsWith("[")) inside = line.trim() === "[Install]";
    const [, key, value = ""] = /^\s*(\w+)\s*=(.*)/.exec(line) ?? [];
    if (!inside || !key) continue;
    const words = value.split(/\s+/).filter((word) => word !== "" && !word.includes("/"));
    // An empty value resets the list.
    settings.set(key, words.length > 0 ? [...(settings.get(key) ?? []), ...words] : []);
  }
  return settings;
}
