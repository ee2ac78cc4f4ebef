import { basename, dirname, resolve } from "node:path";
import { MAX_LINKS, type Tree } from "../host/tree.js";

export const UNIT_FOLDER = "/etc/systemd/system";
export const RUNTIME_FOLDER = "/run/systemd/system";
const SEARCH_PATH = [
  "/etc/systemd/system.control",
  "/run/systemd/system.control",
  "/run/systemd/transient",
  "/run/systemd/generator.early",
  UNIT_FOLDER,
  "/etc/systemd/system.attached",
  RUNTIME_FOLDER,
  "/run/systemd/system.attached",
  "/run/systemd/generator",
  "/usr/local/lib/systemd/system",
  "/usr/lib/systemd/system",
  "/lib/systemd/system",
  "/run/systemd/generator.late",
];

/** What is to stand at a path, in place of what does. */
export type Planned =
  { type: "file"; base64: string } | { type: "link"; target: string } | { type: "directory" } | null;

export interface UnitFile {
  /** Its own name, which is another than the one asked for if that was an alias. */
  name: string;
  path: string;
  /** Null when it is masked. */
  text: string | null;
}

/** A host's unit files, as they will be once `planned` is written. Its keys have no symlinks in them. */
export class UnitFiles {
  constructor(
    readonly tree: Tree,
    private readonly planned: ReadonlyMap<string, Planned> = new Map(),
  ) {}

  /** An instance, such as `getty@tty1.service`, falls back on its template. */
  find(name: string): UnitFile | undefined {
    const found = [...new Set([name, templateOf(name)])]
      .flatMap((file) => SEARCH_PATH.map((folder) => `${folder}/${file}`))
      .find((path) => this.exists(path));
    if (found === undefined) return undefined;
    const path = this.follow(found);
    const text = path === "/dev/null" ? "" : this.text(path);
    if (text === undefined) return undefined;
    if (text === "") return { name, path: found, text: null };
    const isAlias = SEARCH_PATH.includes(dirname(path));
    const own = isAlias ? withInstance(basename(path), instanceOf(name)) : name;
    // An alias names a unit, which a file in /etc may override.
    return (
      (own !== name && dirname(path) !== UNIT_FOLDER && this.overrideOf(own)) || { name: own, path, text }
    );
  }

  /** The texts of a unit's drop-ins, in the order in which they count. */
  dropins(name: string): string[] {
    const folders = [...new Set([name, templateOf(name)])].flatMap((unit) =>
      SEARCH_PATH.map((folder) => `${folder}/${unit}.d`),
    );
    const paths = new Map(
      folders.toReversed().flatMap((folder) => this.list(folder).map((file) => [file, `${folder}/${file}`])),
    );
    const names = [...paths.keys()].filter((file) => /^[^.].*\.conf$/.test(file)).sort();
    return names.map((file) => this.text(paths.get(file) ?? "") ?? "");
  }

  text(path: string): string | undefined {
    const real = this.follow(path);
    const entry = this.plannedAt(real);
    if (entry === undefined) return this.tree.text(real);
    return entry?.type === "file" ? Buffer.from(entry.base64, "base64").toString() : undefined;
  }

  exists(path: string): boolean {
    const entry = this.plannedAt(path);
    return entry === undefined ? this.tree.lstat(path) !== undefined : entry !== null;
  }

  readLink(path: string): string | undefined {
    const entry = this.plannedAt(path);
    if (entry === undefined) return this.tree.readLink(path);
    return entry?.type === "link" ? entry.target : undefined;
  }

  /** Where a symlink leads, in the words of the last link on the way. It need not exist. */
  follow(start: string): string {
    let path = start;
    for (let links = 0; links < MAX_LINKS; links++) {
      const target = this.readLink(path);
      if (target === undefined) break;
      path = resolve(dirname(path), target);
    }
    return path;
  }

  list(folder: string): string[] {
    const real = this.tree.resolve(folder);
    const added = [...this.planned.keys()]
      .filter((path) => dirname(path) === real)
      .map((path) => basename(path));
    return [...new Set([...this.tree.list(real), ...added])].filter((name) => this.exists(`${real}/${name}`));
  }

  private overrideOf(name: string): UnitFile | undefined {
    const path = `${UNIT_FOLDER}/${name}`;
    if (this.readLink(path) === "/dev/null") return { name, path, text: null };
    const text = this.readLink(path) === undefined ? this.text(path) : undefined;
    return text === undefined ? undefined : { name, path, text: text || null };
  }

  private plannedAt(path: string): Planned | undefined {
    return this.planned.size > 0
      ? this.planned.get(this.tree.resolve(path, { followLast: false }))
      : undefined;
  }
}

export function isUnitName(name: string): boolean {
  return /^[\w:.\\-]+(?:@[\w:.@\\-]*)?\.(?:service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/.test(
    name,
  );
}

/** Empty for a template, and undefined for a unit that is neither that nor an instance. */
export function instanceOf(name: string): string | undefined {
  return /@(.*)\./.exec(name)?.[1];
}

export function templateOf(name: string): string {
  return name.replace(/@.*\./, "@.");
}

/** Only a template takes the instance. */
export function withInstance(name: string, instance = ""): string {
  return instanceOf(name) === "" ? name.replace("@.", () => `@${instance}.`) : name;
}
