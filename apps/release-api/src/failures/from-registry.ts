import { type Failure, rootCause, toEnvelope } from "@failform/error-envelope";
import { failures } from "./table.js";

/** It leaves out the error's details, which may hold what the other end sent. */
export function registryFailure(image: string, error: unknown): Failure {
  const { name, message, code } = rootCause(toEnvelope(error));
  const cause = { name, message, code };
  return failures.error("ImagePortUnknown", `the port that ${image} exposes could not be read`, { cause });
}
