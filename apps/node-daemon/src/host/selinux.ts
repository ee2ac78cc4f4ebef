// Looks labels up as libselinux does; see selabel_file(5). Doing that here lets it work on a disk that is
// not booted, and lets a file have its label before it has its name.
import type { Stats } from "node:fs";
import { failures } from "../failures/table.js";
import { isWithin, type Tree } from "./tree.js";
import { readXattrs, type Xattrs } from "./xattrs.js";

const LABEL = "security.selinux";
const KINDS = { file: "--", directory: "-d", link: "-l" };
const CLASSES: Record<string, string> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  digit: "0-9",
  lower: "a-z",
  space: "\\s",
  upper: "A-Z",
  xdigit: "0-9a-fA-F",
};

type Kind = keyof typeof KINDS;

/** The label for a path that has no symlinks in it; undefined where the policy gives none. */
export type Policy = (path: string, kind: Kind) => string | undefined;

interface Rule {
  pattern: string;
  kind?: string;
  label: string;
  regex?: RegExp;
}

/** Undefined for a host that does not use SELinux. The rules are read at the first look-up. */
export function policyOf(tree: Tree): Policy | undefined {
  const settings = tree.text("/etc/selinux/config") ?? "";
  const setting = (key: string): string | undefined =>
    new RegExp(`^\\s*${key}=\\s*(\\S+)`, "m").exec(settings)?.[1];
  const file = `/etc/selinux/${setting("SELINUXTYPE") ?? "targeted"}/contexts/files/file_contexts`;
  if (setting("SELINUX")?.toLowerCase() === "disabled" || !tree.stat(file)) return undefined;

  const [local, shipped] = [rowsOf(tree, `${file}.subs`), rowsOf(tree, `${file}.subs_dist`)];
  let rules: Rule[] | undefined;
  return (given, kind) => {
    rules ??= rulesOf(["", ".homedirs", ".local"].flatMap((suffix) => rowsOf(tree, file + suffix)));
    // The rules match bytes.
    const path = substitute(substitute(Buffer.from(given).toString("latin1"), local), shipped);
    const label = rules.findLast(
      (rule) => (rule.kind ?? KINDS[kind]) === KINDS[kind] && matches(rule, path),
    )?.label;
    return label === "<<none>>" ? undefined : label;
  };
}

export function kindOf(stats: Stats): Kind {
  return stats.isDirectory() ? "directory" : stats.isSymbolicLink() ? "link" : "file";
}

export function readLabel(tree: Tree, path: string): string | undefined {
  return tree.lstat(path) && labelIn(readXattrs(tree.locate(path)));
}

export function labelIn(xattrs: Xattrs | undefined): string | undefined {
  const label = Buffer.from(xattrs?.[LABEL] ?? "", "base64")
    .toString()
    .replace(/\0$/, "");
  // A running kernel shows this type for a file that has no label.
  return label === "" || label.includes(":unlabeled_t") ? undefined : label;
}

export function withLabel(xattrs: Xattrs, label: string | undefined): Xattrs {
  if (label === undefined || label === labelIn(xattrs)) return xattrs;
  return { ...xattrs, [LABEL]: Buffer.from(`${label}\0`).toString("base64") };
}

/** As for `restorecon`, only the type counts: the user is that of whoever wrote the file. */
export function isSameType(one: string | undefined, other: string | undefined): boolean {
  return one?.split(":")[2] === other?.split(":")[2];
}

/** A label that `restorecon` has set is no drift. */
export function hasDrifted(
  label: string | undefined,
  earlier: string,
  fromPolicy: () => string | undefined,
): boolean {
  return !isSameType(label, earlier) && (label === undefined || !isSameType(label, fromPolicy()));
}

function rowsOf(tree: Tree, path: string): string[][] {
  const text = tree.read(path)?.toString("latin1") ?? "";
  return (text.match(/^[ \t]*[^#\s].*/gm) ?? []).map((line) => line.trim().split(/[ \t]+/));
}

/** The last match wins, and plain paths come after patterns. */
function rulesOf(rows: string[][]): Rule[] {
  const rules = rows.map(([pattern = "", second = "", third]) =>
    third === undefined ? { pattern, label: second } : { pattern, kind: second, label: third },
  );
  const isPlain = ({ pattern }: Rule): boolean => !/[.^$?*+|[({]/.test(pattern.replace(/\\./g, ""));
  return [...rules.filter((rule) => !isPlain(rule)), ...rules.filter(isPlain)];
}

function matches(rule: Rule, path: string): boolean {
  try {
    rule.regex ??= new RegExp(
      `^${rule.pattern.replace(/\[:(\w+):\]/g, (all, name: string) => CLASSES[name] ?? all)}$`,
      "s",
    );
  } catch (cause) {
    throw failures.error("PolicyUnreadable", `cannot use the SELinux policy's pattern ${rule.pattern}`, {
      cause,
      hint: "look for it in `semanage fcontext --list`, and write it more plainly",
    });
  }
  return rule.regex.test(path);
}

function substitute(path: string, rows: string[][]): string {
  const [from, to] = rows.findLast(([folder = ""]) => isWithin(path, folder)) ?? [];
  return from && to ? (to + path.slice(from.length)).replace(/^\/\//, "/") : path;
}
