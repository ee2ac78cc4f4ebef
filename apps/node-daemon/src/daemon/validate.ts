import { type Envelope, toError } from "@failform/error-envelope";
import { unexpectedState } from "../check/check.js";
import { checkDrift } from "../check/drift.js";
import type { Expectation } from "../config/expectation.js";
import type { Host } from "../host/host.js";
import { FORCE_FILE, type State } from "../state/state.js";

export const FORCE_HINT = `put it back by hand, or \`touch ${FORCE_FILE}\` on the host to have it overwritten`;

/** Someone may have changed the host for a reason, so drift stops an update and is not overwritten. */
export function validateBeforeUpdate({ tree }: Host, { applied, update }: State, next: Expectation): void {
  // An update that is not verified is no measure, and must not stand in the way of its own remedy.
  if (!applied || update) return;
  // A change by hand that the next config takes over is no drift.
  const subjectOf = ({ details }: Envelope): unknown => details?.path ?? details?.unit;
  const settled = new Set<unknown>([
    ...next.paths.map(({ path }) => path),
    ...(next.enablement ?? []).map(({ name }) => name),
  ]);
  for (const mismatch of checkDrift(tree, next, undefined)) settled.delete(subjectOf(mismatch));
  // Nor must a key that someone has planted hold up a revocation. Without the state, labels do not count either.
  const errors = checkDrift(tree, { ...applied, account: undefined }, undefined).filter(
    (mismatch) => !settled.has(subjectOf(mismatch)),
  );
  if (errors.length > 0) throw toError({ ...unexpectedState(applied, errors), hint: FORCE_HINT });
}
