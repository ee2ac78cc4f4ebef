import { type Envelope, toEnvelope } from "@failform/error-envelope";
import { renamed } from "./rename.js";

/** Mistakes in a job or a device's file, which fail a phase where any other file's would refuse a command. */
export function fromInputError(name: "InvalidJob" | "InvalidDeviceConfig", error: unknown): Envelope {
  const mistake = toEnvelope(error, { stack: false });
  const errors = mistake.errors?.map((member) => fromInputError(name, member));
  return renamed(name, { ...mistake, errors, phase: null });
}
