import { type Envelope, rootCause } from "@failform/error-envelope";
import { RECOVERY_FAILED } from "../phases.js";
import { pythonRepr } from "../python-repr.js";
import { failures } from "./table.js";

/** An entry of `device-connector-error.json`. It has room for one cause, so that is the root. */
export function toErrorEntry(stage: string, error: Envelope): string {
  const root = rootCause(error);
  return JSON.stringify({
    [`${stage}_exception_info`]: {
      exception_name: error.name,
      exception_message: error.message,
      exception_cause: root === error ? null : `${root.name}(${pythonRepr(root.message)})`,
    },
  });
}

/** The code that a connector exits with when it has written that entry. */
export function toExitCode(error: Envelope): number {
  return failures.is(error, "RecoveryError") ? RECOVERY_FAILED : 1;
}
