import type { Expectation } from "../config/expectation.js";
import { credentialId, NO_PASSWORD } from "../host/accounts.js";
import type { State } from "../state/state.js";

export interface Revocations {
  /** Of the keys and passwords that a config once gave `core`, and this one does not. */
  ids: string[];
  /** Whether `core` must lose this hash, though the config gives it no other. */
  includesPassword(hash: string | undefined): boolean;
}

export function revocationsOf(
  expected: Expectation | null | undefined,
  state: State | undefined,
): Revocations {
  // What version 0.1.0 stored does not say what its config gives.
  const account = expected?.account;
  const given = [account?.password, ...(account?.keys?.ids ?? [])];
  const ids = (account && state?.credentials.filter((id) => !given.includes(id))) || [];
  return {
    ids,
    includesPassword: (hash) =>
      account?.password === null &&
      hash !== undefined &&
      hash !== NO_PASSWORD &&
      (Boolean(state?.applied?.account?.password) || ids.includes(credentialId(hash))),
  };
}
