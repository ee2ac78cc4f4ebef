import type { Envelope } from "@failform/error-envelope";
import { type Expectation, keysDigest } from "../config/expectation.js";
import { coreIds, credentialId, filesWithKeys, keyFileOf, passwordOf, SHADOW } from "../host/accounts.js";
import type { Tree } from "../host/tree.js";
import type { State } from "../state/state.js";
import { checkFile, mismatchAt } from "./files.js";
import { type Revocations, revocationsOf } from "./revocations.js";

/** The keys of `core`, in any order, and that no revoked key is left in any of its files. */
export function checkKeys(tree: Tree, expected: Expectation, state: State | undefined): Envelope[] {
  const keys = expected.account?.keys;
  const path = keyFileOf(tree);
  const configured = [...(keys ? [path] : []), ...expected.paths.map((one) => one.path)];
  const isConfigured = (file: string): boolean =>
    configured.some((one) => tree.resolve(one, { followLast: false }) === tree.resolve(file));
  const revoked = filesWithKeys(tree, revokedFor(expected, state).ids)
    .filter((file) => !isConfigured(file))
    .flatMap((file) =>
      mismatchAt(file, "SSHKeyNotRevoked", `a revoked SSH key of user "core" is still in "${file}"`),
    );
  if (!keys || (keys.ids.length === 0 && !tree.lstat(path))) return revoked;

  const core = coreIds(tree);
  const owner =
    typeof core === "string"
      ? { user: { name: "core" } }
      : { user: { id: core.uid }, group: { id: core.gid } };
  const message = `the SSH keys of user "core" in "${path}" are not the config's`;
  const content = (): Envelope[] =>
    keysDigest([tree.text(path) ?? ""]) === keys.digest ? [] : mismatchAt(path, "SSHKeysMismatch", message);
  return [...checkFile(tree, { path, mode: 0o600, ...owner }, content), ...revoked];
}

export function checkPassword(tree: Tree, expected: Expectation, state: State | undefined): Envelope[] {
  const wanted = expected.account?.password;
  const revoked = revokedFor(expected, state);
  if (!wanted && revoked.ids.length === 0) return [];
  const hash = passwordOf(tree);
  if (revoked.includesPassword(hash)) {
    const message = 'user "core" still has a password, which the config has revoked';
    return mismatchAt(SHADOW, "PasswordNotRevoked", message);
  }
  if (!wanted || (hash !== undefined && credentialId(hash) === wanted)) return [];
  const message =
    hash === undefined
      ? `${SHADOW} has no user "core"`
      : `user "core" has another password than the config's`;
  return mismatchAt(SHADOW, "PasswordMismatch", message);
}

/** A check may be given only some of a host's configs, and one that says nothing of `core` revokes nothing more. */
function revokedFor(expected: Expectation, state: State | undefined): Revocations {
  return revocationsOf(expected.account?.isNamed ? expected : state?.applied, state);
}
