import { secretsIn } from "@failform/error-envelope/text";
import type { Sections } from "./sections.js";

/** What must never show in a failure or a log. Other values, such as a port, stay readable. */
export function secretsOf({ values, registry: { username = "", password } }: Sections): string[] {
  const login = password ? [password, Buffer.from(`${username}:${password}`).toString("base64")] : [];
  return [...secretsIn(values), ...login];
}
