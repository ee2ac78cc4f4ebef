import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import type { Envelope } from "@failform/error-envelope";
import type { Expectation } from "../config/expectation.js";
import { type FailureName, failures } from "../failures/table.js";
import { type Ids, idsOf, type Owner, ROOT, SELF } from "../host/accounts.js";
import { hasDrifted, kindOf, type Policy, readLabel } from "../host/selinux.js";
import type { Tree } from "../host/tree.js";

interface ExpectedFile {
  path: string;
  mode: number;
  user?: Owner;
  group?: Owner;
}

type PathFailure = Extract<FailureName, `${"File" | "SSHKey" | "Password" | "UnitMask"}${string}`>;

export function mismatchAt(path: string, name: PathFailure, message: string): Envelope[] {
  return [failures.envelope(name, message, { details: { path } })];
}

export function checkPath(
  tree: Tree,
  expected: Expectation["paths"][number],
  { enablement }: Expectation,
): Envelope[] {
  const { path, kind } = expected;
  const content = mismatchAt(path, "FileContentMismatch", `content mismatch for file "${path}"`);
  if (expected.kind === "file") {
    return checkFile(tree, expected, ({ size }) =>
      size === expected.size && hash("sha256", tree.read(path) ?? "") === expected.sha256 ? [] : content,
    );
  }
  const stats = tree.lstat(path);
  if (kind === "empty") return stats?.size ? content : [];
  const target = tree.readLink(path) ?? (stats ? "a file" : "nothing");
  // To unmask is to remove what stands there, a file too. The operator does not check that.
  const isOverridden = kind === "unmasked" && enablement !== undefined && stats?.isFile();
  if ((target === "/dev/null") === (kind === "masked") && !isOverridden) return [];
  const wanted = kind === "masked" ? "/dev/null" : isOverridden ? "nothing" : "no mask";
  const message = `invalid unit masked setting. path: "${path}"; expected: ${wanted}; received: ${target}`;
  return mismatchAt(path, "UnitMaskMismatch", message);
}

export function checkFile(
  tree: Tree,
  expected: ExpectedFile,
  checkContent: (stats: Stats) => Envelope[],
): Envelope[] {
  const { path } = expected;
  const stats = tree.lstat(path);
  if (!stats)
    return mismatchAt(path, "FileMissing", `could not stat file "${path}": no such file or directory`);
  if (!stats.isFile()) {
    const message = `expected "${path}" to be a regular file, but it is ${typeOf(stats)}`;
    return mismatchAt(path, "FileTypeMismatch", message);
  }
  const mode = stats.mode & 0o7777;
  const modes = `expected: ${describeMode(expected.mode)}; received: ${describeMode(mode)}`;
  const wrongMode = mismatchAt(path, "FileModeMismatch", `mode mismatch for file: "${path}"; ${modes}`);
  return [
    ...(mode === expected.mode ? [] : wrongMode),
    ...checkOwner(tree, expected, stats),
    ...checkContent(stats),
  ];
}

export function checkLabel(tree: Tree, policy: Policy, path: string, expected: string): Envelope[] {
  const stats = tree.lstat(path);
  const label = readLabel(tree, path);
  if (!stats || !hasDrifted(label, expected, () => policy(path, kindOf(stats)))) return [];
  const message = `SELinux label mismatch for file: "${path}"; expected: ${expected}; received: ${label ?? "none"}`;
  return mismatchAt(path, "FileLabelMismatch", message);
}

function checkOwner(tree: Tree, { path, user, group = {} }: ExpectedFile, found: Ids): Envelope[] {
  if (!user) return [];
  // In a folder that an ordinary user has filled or copied, that user stands for root, in any group.
  const standIns = tree.root === "/" ? [] : [SELF.uid, tree.stat("/")?.uid];
  const isStandIn = found.uid !== 0 && standIns.includes(found.uid);
  const ids = idsOf(tree, user, group, isStandIn ? found : ROOT);
  if (typeof ids !== "string" && ids.uid === found.uid && ids.gid === found.gid) return [];
  const detail =
    typeof ids === "string" ? ids : `expected: ${ids.uid}:${ids.gid}; received: ${found.uid}:${found.gid}`;
  return mismatchAt(path, "FileOwnerMismatch", `owner mismatch for file: "${path}"; ${detail}`);
}

function typeOf(stats: Stats): string {
  return stats.isSymbolicLink() ? "a symbolic link" : stats.isDirectory() ? "a directory" : "a special file";
}

/** As the machine-config daemon writes it: `-rw-r--r--/420/0644`. */
function describeMode(mode: number): string {
  const letters = [..."rwxrwxrwx"].map((letter, index) => (mode & (0o400 >> index) ? letter : "-"));
  return `-${letters.join("")}/${mode}/0${mode.toString(8)}`;
}
