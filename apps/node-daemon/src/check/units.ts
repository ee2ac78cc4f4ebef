import { basename } from "node:path";
import type { Envelope } from "@failform/error-envelope";
import type { Expectation } from "../config/expectation.js";
import { failures } from "../failures/table.js";
import type { Tree } from "../host/tree.js";
import { enablementOf } from "../systemd/enablement.js";
import { planLinks } from "../systemd/links.js";
import { UNIT_FOLDER } from "../systemd/unit-files.js";

const NOT_ENABLED = ["disabled", "masked", "masked-runtime"];

/** As the operator checks it. */
export function checkEnabled(tree: Tree, { paths }: Expectation, unit: string, enabled: boolean): Envelope[] {
  const state = enablementOf(tree, unit);
  // A unit that neither the config nor the host has is skipped.
  const isMissing =
    state === "not-found" &&
    paths.some(({ kind, path }) => kind === "file" && path === `${UNIT_FOLDER}/${unit}`);
  if (!(enabled ? isMissing || NOT_ENABLED.includes(state) : state.startsWith("enabled"))) return [];
  return [mismatch(unit, `unit "${unit}" expected enabled=${enabled}, but it is "${state}"`)];
}

/** Each link that `apply` would make or remove, but for those of units that are `reported` already. */
export function checkLinks(tree: Tree, { enablement = [] }: Expectation, reported: unknown[]): Envelope[] {
  if (enablement.length === 0) return [];
  return planLinks(tree, enablement).changes.flatMap(({ unit, path, target }) => {
    // systemd goes by the name of the file that a link leads to, and not by its folder.
    const isAsGood = target !== null && basename(target) === basename(tree.readLink(path) ?? "");
    if (isAsGood || reported.includes(unit)) return [];
    const enabled = enablement.find(({ name }) => name === unit)?.enabled;
    const wish = enabled === null ? "follows the host's presets" : `expected enabled=${enabled}`;
    const fault = target === null ? "should not be there" : `does not lead to ${target}`;
    return mismatch(unit, `unit "${unit}" ${wish}, but the link "${path}" ${fault}`);
  });
}

function mismatch(unit: string, message: string): Envelope {
  return failures.envelope("UnitEnablementMismatch", message, { details: { unit } });
}
