// The one place where an envelope becomes Testflinger's native error.
import { type Envelope, rootCause } from "@failform/error-envelope";
import type { Stage } from "./catalogue.js";
import { pythonRepr } from "./python.js";

/** An entry of `device-connector-error.json`. It has room for one cause, so that is the root. */
export function errorEntry(stage: Stage, error: Envelope): string {
  const root = rootCause(error);
  return JSON.stringify({
    [`${stage}_exception_info`]: {
      exception_name: error.name,
      exception_message: error.message,
      exception_cause: root === error ? null : `${root.name}(${pythonRepr(root.message)})`,
    },
  });
}
