import { hash } from "node:crypto";
import { osRelease } from "./os-release.js";
import type { Tree } from "./tree.js";

export const SSH_FOLDER = "/home/core/.ssh";
export const SSH_FRAGMENTS = `${SSH_FOLDER}/authorized_keys.d`;
export const SSH_KEYS = `${SSH_FRAGMENTS}/ignition`;
export const SHADOW = "/etc/shadow";
/** The hash of `core` in that file. */
export const PASSWORD = /(?<=^core:)[^:\n]*/m;
/** Matches no password. Unlike `!`, it does not make sshd refuse keys too. */
export const NO_PASSWORD = "*";

export interface Owner {
  id?: number | null;
  name?: string | null;
}

export interface Ids {
  uid: number;
  gid: number;
}

export const ROOT: Ids = { uid: 0, gid: 0 };
/** Root, or the ordinary user who fills a folder with `--root`. */
export const SELF: Ids = process.geteuid?.()
  ? { uid: process.geteuid(), gid: process.getegid?.() ?? 0 }
  : ROOT;

/**
 * The ids from the host's own tables, or what is missing from them. An id comes before a name, and with
 * neither the owner is root, for whom `root` stands.
 */
export function idsOf(tree: Tree, user: Owner, group: Owner, root = SELF): Ids | string {
  const uid = user.id ?? lookUp(tree, "passwd", user.name || "root")?.[0];
  const gid = group.id ?? lookUp(tree, "group", group.name || "root")?.[0];
  if (uid === undefined) return `the host has no user "${user.name}"`;
  if (gid === undefined) return `the host has no group "${group.name}"`;
  return { uid: uid || root.uid, gid: gid || root.gid };
}

export function coreIds(tree: Tree): Ids | string {
  return idsOf(tree, { name: "core" }, { id: lookUp(tree, "passwd", "core")?.[1] });
}

/** Where a config's keys go. The sshd of RHEL 8 reads no fragments. */
export function keyFileOf(tree: Tree): string {
  return osRelease(tree, "PLATFORM_ID") === "platform:el8" ? `${SSH_FOLDER}/authorized_keys` : SSH_KEYS;
}

/** The files that let one of these keys in as `core`. */
export function filesWithKeys(tree: Tree, ids: string[]): string[] {
  if (ids.length === 0) return [];
  const fragments = tree.list(SSH_FRAGMENTS).map((name) => `${SSH_FRAGMENTS}/${name}`);
  const all = [`${SSH_FOLDER}/authorized_keys`, `${SSH_FOLDER}/authorized_keys2`, ...fragments];
  return all.filter((path) => keysIn(tree.text(path) ?? "").some((key) => ids.includes(credentialId(key))));
}

/** Of any user. */
export function isKeyFile(path: string): boolean {
  return /\/\.ssh\/authorized_keys(?:2|\.d\/[^/]+)?$/.test(path);
}

export function keysIn(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"));
}

/** Tells a key or a password hash from any other without holding it. A key's options and comment do not count. */
export function credentialId(line: string): string {
  const key = /(?:^|\s)(?:ssh|ecdsa|sk)-\S+\s+(AAAA\S*)/.exec(line)?.[1] ?? line.trim();
  return hash("sha256", key);
}

export function passwordOf(tree: Tree): string | undefined {
  return PASSWORD.exec(tree.text(SHADOW) ?? "")?.[0];
}

// An OSTree host keeps its system accounts under /usr/lib.
function lookUp(tree: Tree, table: "passwd" | "group", name: string): number[] | undefined {
  // A disk that is only partly copied has a root all the same.
  if (name === "root") return [0, 0];
  return ["/etc", "/usr/lib"]
    .flatMap((folder) => tree.text(`${folder}/${table}`)?.split("\n") ?? [])
    .map((line) => line.split(":"))
    .find(([first]) => first === name)
    ?.slice(2, 4)
    .map(Number);
}
