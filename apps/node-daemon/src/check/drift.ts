import { type Envelope, toEnvelope } from "@failform/error-envelope";
import type { Expectation } from "../config/expectation.js";
import { failures } from "../failures/table.js";
import { SHADOW, SSH_FOLDER } from "../host/accounts.js";
import { policyOf } from "../host/selinux.js";
import type { Tree } from "../host/tree.js";
import type { State } from "../state/state.js";
import { UNIT_FOLDER } from "../systemd/unit-files.js";
import { checkKeys, checkPassword } from "./accounts.js";
import { checkLabel, checkPath } from "./files.js";
import { checkEnabled, checkLinks } from "./units.js";

/**
 * Every way in which files, units and the account of `core` differ. It runs no program, and quotes no
 * contents. Only `state` knows which labels were set, and what has been revoked.
 */
export function checkDrift(tree: Tree, expected: Expectation, state: State | undefined): Envelope[] {
  const units = expected.units.flatMap(({ name, enabled }) =>
    unlessUnreadable(`${UNIT_FOLDER}/${name}`, () => checkEnabled(tree, expected, name, enabled)),
  );
  const reported = units.map(({ details }) => details?.unit);
  const labels = Object.entries(state?.labels ?? {});
  const policy = labels.length > 0 ? policyOf(tree) : undefined;
  return [
    ...expected.paths.flatMap((one) => unlessUnreadable(one.path, () => checkPath(tree, one, expected))),
    ...units,
    ...unlessUnreadable(UNIT_FOLDER, () => checkLinks(tree, expected, reported)),
    ...unlessUnreadable(SSH_FOLDER, () => checkKeys(tree, expected, state)),
    ...unlessUnreadable(SHADOW, () => checkPassword(tree, expected, state)),
    ...labels.flatMap(([path, label]) =>
      policy ? unlessUnreadable(path, () => checkLabel(tree, policy, path, label)) : [],
    ),
  ];
}

function unlessUnreadable(path: string, check: () => Envelope[]): Envelope[] {
  try {
    return check();
  } catch (error) {
    const cause = toEnvelope(error, { stack: false });
    const hint = cause.code === "EACCES" ? "run the check as root" : undefined;
    const message = `could not read file "${path}"`;
    return [failures.envelope("FileUnreadable", message, { cause, hint, details: { path } })];
  }
}
