import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { healthOf } from "@failform/kube-rules/health/health";
import { reader } from "../failures/reader.js";

/** What `diagnoseObject` makes of an object. */
export interface ObjectDiagnosis {
  /** `pending` while its controller is still at work. */
  status: "ready" | "pending" | "failed";
  /** Null unless it has failed. */
  error: Envelope | null;
}

/**
 * How an object of any kind stands, by its own status. Takes objects as kubectl prints them, or as
 * @kubernetes/client-node returns them, and never throws.
 *
 * @example diagnoseObject(certificate).error?.message; // the operator's own words
 */
export function diagnoseObject(object: object): ObjectDiagnosis {
  const health = healthOf(object, reader, Date.now());
  return { status: health.status, error: health.status === "failed" ? toEnvelope(health.failure) : null };
}
