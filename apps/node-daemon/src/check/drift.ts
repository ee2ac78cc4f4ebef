import type { Stats } from "node:fs";
import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { type Expectation, sha256 } from "../config/expectation.js";
import type { Tree } from "../host/tree.js";
import { enablementOf, UNIT_FOLDER } from "../systemd/enablement.js";
import { finding } from "./finding.js";

type Expected = Expectation["paths"][number];

const NOT_ENABLED = ["disabled", "masked", "masked-runtime", "not-found"];

/** Every way in which files, drop-ins and units differ. It runs no program, and quotes no contents. */
export function checkDrift(tree: Tree, { paths, units }: Expectation): Envelope[] {
  return [
    ...paths.flatMap((expected) => unlessUnreadable(expected.path, () => checkPath(tree, expected))),
    ...units.flatMap(({ name, enabled }) =>
      unlessUnreadable(`${UNIT_FOLDER}/${name}`, () => checkEnabled(tree, name, enabled)),
    ),
  ];
}

function checkPath(tree: Tree, expected: Expected): Envelope[] {
  const { path, kind } = expected;
  const mismatch = (name: string, message: string): Envelope => finding(name, message, { details: { path } });
  const content = mismatch("FileContentMismatch", `content mismatch for file "${path}"`);
  const stats = tree.lstat(path);
  if (expected.kind !== "file") {
    if (kind === "empty") return stats?.size ? [content] : [];
    const target = tree.readLink(path) ?? (stats ? "a file" : "nothing");
    if ((target === "/dev/null") === (kind === "masked")) return [];
    const wanted = kind === "masked" ? "/dev/null" : "no mask";
    const message = `invalid unit masked setting. path: "${path}"; expected: ${wanted}; received: ${target}`;
    return [mismatch("UnitMaskMismatch", message)];
  }
  if (!stats) return [mismatch("FileMissing", `could not stat file "${path}": no such file or directory`)];
  if (!stats.isFile()) {
    return [
      mismatch("FileTypeMismatch", `expected "${path}" to be a regular file, but it is ${typeOf(stats)}`),
    ];
  }
  const mode = stats.mode & 0o7777;
  const modes = `expected: ${describeMode(expected.mode)}; received: ${describeMode(mode)}`;
  const same = stats.size === expected.size && sha256(tree.read(path) ?? "") === expected.sha256;
  return [
    ...(mode === expected.mode
      ? []
      : [mismatch("FileModeMismatch", `mode mismatch for file: "${path}"; ${modes}`)]),
    ...(same ? [] : [content]),
  ];
}

function checkEnabled(tree: Tree, unit: string, enabled: boolean): Envelope[] {
  const state = enablementOf(tree, unit);
  if (!(enabled ? NOT_ENABLED.includes(state) : state.startsWith("enabled"))) return [];
  const message = `unit "${unit}" expected enabled=${enabled}, but it is "${state}"`;
  return [finding("UnitEnablementMismatch", message, { details: { unit } })];
}

function unlessUnreadable(path: string, check: () => Envelope[]): Envelope[] {
  try {
    return check();
  } catch (error) {
    const cause = toEnvelope(error, { stack: false });
    const hint = cause.code === "EACCES" ? "run the check as root" : undefined;
    return [finding("FileUnreadable", `could not read file "${path}"`, { cause, hint, details: { path } })];
  }
}

function typeOf(stats: Stats): string {
  return stats.isSymbolicLink() ? "a symbolic link" : stats.isDirectory() ? "a directory" : "a special file";
}

/** As the machine-config daemon writes it: `-rw-r--r--/420/0644`. */
function describeMode(mode: number): string {
  const letters = [..."rwxrwxrwx"].map((letter, index) => (mode & (0o400 >> index) ? letter : "-"));
  return `-${letters.join("")}/${mode}/0${mode.toString(8)}`;
}
