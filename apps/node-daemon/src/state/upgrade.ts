// Version 0.1.0 stored less than a plan needs. The rest is worked out from the host.
import { dirname } from "node:path";
import { credentialId, keysIn, passwordOf, SHADOW, SSH_KEYS } from "../host/accounts.js";
import { isSameType, kindOf, policyOf, readLabel } from "../host/selinux.js";
import type { Tree } from "../host/tree.js";
import { UNIT_FOLDER } from "../systemd/unit-files.js";
import type { State } from "./state.js";

type Stored = Omit<State, "credentials">;

export function upgraded(tree: Tree, state: Stored): State {
  const configured = state.applied?.paths.map(({ path }) => tree.resolve(path, { followLast: false })) ?? [];
  const unitFolder = tree.resolve(UNIT_FOLDER);
  // It kept the links that enable units among its paths, and would put back what stood there before.
  const links = state.paths.filter((path) => path.startsWith(`${unitFolder}/`) && !configured.includes(path));
  const written = (state.applied?.paths ?? []).flatMap(({ kind, path }) =>
    kind === "file" && dirname(path) === UNIT_FOLDER ? [path.slice(UNIT_FOLDER.length + 1)] : [],
  );
  return {
    ...state,
    paths: state.paths.filter((path) => !links.includes(path)),
    units: [...new Set([...(state.applied?.units.map(({ name }) => name) ?? []), ...written])],
    credentials: [...keysOf(tree, state), ...passwordsOf(tree, state)].map(credentialId),
    originalPassword: null,
    labels: lostLabels(tree, state),
  };
}

/** Keys that it gave back are left alone: by now they may be the only way in. */
function keysOf(tree: Tree, { paths }: Stored): string[] {
  const isManaged = paths.includes(tree.resolve(SSH_KEYS, { followLast: false }));
  return isManaged ? keysIn(tree.text(SSH_KEYS) ?? "") : [];
}

function passwordsOf(tree: Tree, { originalPassword }: Stored): string[] {
  return originalPassword === null ? [] : [passwordOf(tree) ?? originalPassword];
}

/** What it wrote has no label, or that of the folder in which it was made. Gives the policy's for each. */
function lostLabels(tree: Tree, { paths, applied }: Stored): State["labels"] {
  const policy = policyOf(tree);
  const labels: State["labels"] = {};
  if (!policy || !applied) return labels;
  // A set also visits what is added on the way.
  const suspects = new Set([...paths, tree.resolve(SHADOW)]);
  for (const path of suspects) {
    if (dirname(path) !== "/") suspects.add(dirname(path));
    const stats = tree.lstat(path);
    const wanted = stats && policy(path, kindOf(stats));
    const label = readLabel(tree, path);
    const isLost = label === undefined || isSameType(label, readLabel(tree, dirname(path)));
    if (wanted && isLost && !isSameType(label, wanted)) labels[path] = wanted;
  }
  return labels;
}
