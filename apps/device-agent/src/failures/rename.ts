import type { Envelope } from "@failform/error-envelope";
import { type FailureName, failures } from "./table.js";

/** Another package's failure, with its message and evidence, under one of our names. */
export function renamed(name: FailureName, failure: Envelope): Envelope {
  return { ...failure, name, ...failures.fixed(name) };
}
