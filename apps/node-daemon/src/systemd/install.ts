// What a unit's [Install] section asks for; see systemd.unit(5).
import { extname } from "node:path";
import { osRelease } from "../host/os-release.js";
import type { Tree } from "../host/tree.js";
import {
  instanceOf,
  isUnitName,
  UNIT_FOLDER,
  type UnitFile,
  type UnitFiles,
  withInstance,
} from "./unit-files.js";

const DEPENDENCIES = { WantedBy: "wants", RequiredBy: "requires", UpheldBy: "upholds" };

export interface Install {
  /** The name that other units pull in: for a template, its default instance. */
  installedAs: string;
  /** The symlinks to the unit's file. */
  dependencies: string[];
  aliases: string[];
  also: string[];
  /** Why `systemctl enable` would fail. */
  problems: string[];
}

export function installOf(files: UnitFiles, { name, path, text }: UnitFile): Install {
  // A generator links its units itself, and `systemctl` will not enable them.
  const isGenerated = /^\/run\/systemd\/(?:generator|transient)/.test(path);
  const settings = installSettings(isGenerated ? [] : [text ?? "", ...files.dropins(name)]);
  const [defaultInstance = ""] = settings.get("DefaultInstance")?.slice(-1) ?? [];
  const installedAs = withInstance(name, expand(defaultInstance, name, files.tree));
  const words = (key: string): string[] =>
    (settings.get(key) ?? []).map((word) => expand(word, installedAs, files.tree));
  const install: Install = {
    installedAs,
    dependencies: [],
    aliases: [],
    also: words("Also").filter(isUnitName),
    problems: [],
  };

  for (const [key, suffix] of Object.entries(DEPENDENCIES)) {
    for (const target of words(key)) {
      if (!isUnitName(target)) install.problems.push(`${key}=${target} is not a unit's name`);
      else if (instanceOf(installedAs) === "" && instanceOf(target) === undefined) {
        install.problems.push(`it is a template with no DefaultInstance, and ${target} needs an instance`);
      } else install.dependencies.push(`${UNIT_FOLDER}/${target}.${suffix}/${installedAs}`);
    }
  }
  // These types take their names from what they stand for.
  for (const word of /\.(?:(?:auto)?mount|swap|slice|scope)$/.test(name) ? [] : words("Alias")) {
    const alias = withInstance(word, instanceOf(name));
    const [, wanter = "", wanted] = /^(.+)\.(?:wants|requires)\/(.+)/.exec(alias) ?? [];
    if (wanted === name && isUnitName(wanter)) install.dependencies.push(`${UNIT_FOLDER}/${alias}`);
    else if (!canAlias(alias, name)) install.problems.push(`Alias=${word} cannot be a name of it`);
    else if (alias !== name) install.aliases.push(`${UNIT_FOLDER}/${alias}`);
  }
  return install;
}

/** One without a setting does not count. */
export function hasInstallSection(text: string): boolean {
  return installSettings([text]).size > 0;
}

function canAlias(alias: string, name: string): boolean {
  const [instance, aliased] = [instanceOf(name), instanceOf(alias)];
  const isSameKind = instance === aliased || (instance === "" && aliased !== undefined);
  return isUnitName(alias) && extname(alias) === extname(name) && isSameKind;
}

function installSettings(texts: string[]): Map<string, string[]> {
  const settings = new Map<string, string[]>();
  for (const text of texts) {
    let inside = false;
    const lines = text.replace(/^\s*[#;].*\r?\n/gm, "").replace(/(?<!\\)((?:\\\\)*)\\\r?\n/g, "$1 ");
    for (const line of lines.split(/[\r\n]/)) {
      if (line.trim().startsWith("[")) inside = line.trim() === "[Install]";
      const [, key, value = ""] = /^\s*(\w+)\s*=(.*)/.exec(line) ?? [];
      if (!inside || !key) continue;
      const words = value.replace(/["']/g, "").match(/\S+/g) ?? [];
      // An empty value resets any list but that of Also.
      settings.set(key, words.length > 0 || key === "Also" ? [...(settings.get(key) ?? []), ...words] : []);
    }
  }
  return settings;
}

/** One that is not known stays, and so makes a name that is refused. */
function expand(word: string, name: string, tree: Tree): string {
  return word.replace(/%(.)/g, (all, id: string) => specifier(id, name, tree) ?? all);
}

function specifier(id: string, name: string, tree: Tree): string | undefined {
  const prefix = name.replace(/(?:@.*)?\.\w+$/, "");
  const line = (path: string): string | undefined => tree.text(path)?.trim();
  const hostname = (): string | undefined => line("/proc/sys/kernel/hostname") ?? line("/etc/hostname");
  const specifiers: Record<string, () => string | undefined> = {
    i: () => instanceOf(name) ?? "",
    n: () => name,
    N: () => name.replace(/\.\w+$/, ""),
    p: () => prefix,
    j: () => prefix.split("-").at(-1),
    u: () => "root",
    g: () => "root",
    U: () => "0",
    G: () => "0",
    H: hostname,
    l: () => hostname()?.split(".")[0],
    m: () => line("/etc/machine-id"),
    v: () => line("/proc/sys/kernel/osrelease"),
    o: () => osRelease(tree, "ID"),
    w: () => osRelease(tree, "VERSION_ID"),
    W: () => osRelease(tree, "VARIANT_ID"),
    B: () => osRelease(tree, "BUILD_ID"),
    M: () => osRelease(tree, "IMAGE_ID"),
    A: () => osRelease(tree, "IMAGE_VERSION"),
  };
  return specifiers[id]?.();
}
