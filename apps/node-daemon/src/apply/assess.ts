import { type Envelope, Failure, summarize, toError } from "@failform/error-envelope";
import { digestOf } from "../config/expectation.js";
import type { Config } from "../config/merge.js";
import type { Host } from "../host/host.js";
import { type Plan, planUpdate, restages } from "./plan.js";
import { FORCE_FILE, hasApplied, readState, STATE_FILE, type State } from "./state.js";
import { store } from "./store.js";
import { recover, UNDO_LOG } from "./transaction.js";
import { awaitsReboot, verify } from "./verify.js";

export const MAX_TRIES = 3;

export interface Assessment {
  state: State;
  plan: Plan;
  digest: string;
  /** Why the last try failed, if this is a further one. */
  failure: Envelope | null;
  next: "change" | "reboot" | "nothing";
}

export interface AssessOptions {
  /** Disregards earlier failures. */
  force: boolean;
  dryRun?: boolean;
  log(line: string): void;
}

/** Settles what an earlier run left, and works out what is left to do. Throws if that cannot be done. */
export async function assess(
  host: Host,
  config: Config,
  { force, dryRun, log }: AssessOptions,
): Promise<Assessment> {
  if (!dryRun && (await recover(host))) log("undid an apply that did not finish");
  if (dryRun && host.tree.lstat(UNDO_LOG)) log("an apply did not finish; a real run would first undo it");
  const before = readState(host.tree);
  const { state, failure } = await verify(host, before);
  if (!dryRun && state !== before) store(host.tree, STATE_FILE, state);

  const plan = await planUpdate(host, config, state);
  const digest = digestOf(config);
  const changes = plan.changes.length > 0 || restages(plan);
  const failures = state.failures?.digest === digest && !force ? state.failures : null;

  if (changes && failures && failures.count >= MAX_TRIES) {
    throw new Failure("UpdateAbandoned", `gave up on ${config.name} after ${failures.count} tries`, {
      phase: "apply",
      retryable: false,
      hint: `mend the cause, then \`touch ${FORCE_FILE}\` on the host; or change the config`,
      cause: failures.first,
      suppressed: failure && summarize(failure) !== summarize(failures.first) ? [failure] : undefined,
    });
  }
  const assessment = { state, plan, digest, failure: failure ?? failures?.first ?? null };
  if (changes || !hasApplied(state, digest) || (failure && force)) return { ...assessment, next: "change" };
  // The host has all that the config asks for, so another try would change nothing.
  if (failure) throw toError(failure);
  if (awaitsReboot(host, state)) return { ...assessment, next: "reboot" };
  return { ...assessment, failure: null, next: "nothing" };
}
