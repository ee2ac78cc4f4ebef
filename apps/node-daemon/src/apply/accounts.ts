import type { Config, Owner } from "../config/merge.js";
import type { Tree } from "../host/tree.js";
import { type Entry, type Ids, readEntry, SELF } from "./entry.js";

export const SSH_FOLDER = "/home/core/.ssh";
export const SSH_KEYS = `${SSH_FOLDER}/authorized_keys.d/ignition`;
export const SHADOW = "/etc/shadow";
const PASSWORD = /(?<=^core:)[^:\n]*/m;

/** The ids from the host's own tables, or what is missing from them. An id comes before a name. */
export function idsOf(tree: Tree, user: Owner, group: Owner): Ids | string {
  const uid = user.id ?? (user.name ? lookUp(tree, "passwd", user.name)?.[0] : SELF.uid);
  const gid = group.id ?? (group.name ? lookUp(tree, "group", group.name)?.[0] : SELF.gid);
  if (uid === undefined) return `the host has no user "${user.name}"`;
  return gid === undefined ? `the host has no group "${group.name}"` : { uid, gid };
}

export function coreIds(tree: Tree): Ids | string {
  return idsOf(tree, { name: "core" }, { id: lookUp(tree, "passwd", "core")?.[1] });
}

/** Only the one field is managed, as the rest of the file is other people's. */
export function planPassword(
  tree: Tree,
  { passwordHash }: Config,
  original: string | null,
): { shadow?: Entry; original: string | null } | string {
  const wanted = passwordHash ?? original;
  if (wanted === null) return { original: null };
  const entry = readEntry(tree, SHADOW);
  const text = entry?.type === "file" ? Buffer.from(entry.base64, "base64").toString("latin1") : "";
  const [now] = PASSWORD.exec(text) ?? [];
  if (now === undefined || entry?.type !== "file") {
    return passwordHash === null ? { original: null } : `${SHADOW} has no user "core"`;
  }
  const base64 = Buffer.from(
    text.replace(PASSWORD, () => wanted),
    "latin1",
  ).toString("base64");
  return { shadow: { ...entry, base64 }, original: passwordHash === null ? null : (original ?? now) };
}

// An OSTree host keeps its system accounts under /usr/lib.
function lookUp(tree: Tree, table: "passwd" | "group", name: string): number[] | undefined {
  return ["/etc", "/usr/lib"]
    .flatMap((folder) => tree.text(`${folder}/${table}`)?.split("\n") ?? [])
    .map((line) => line.split(":"))
    .find(([first]) => first === name)
    ?.slice(2, 4)
    .map(Number);
}
