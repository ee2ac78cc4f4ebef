import type { KubeObject } from "../objects.js";
import type { Reader } from "../reader.js";
import { builtInRuleFor } from "./built-in/kinds.js";
import { byConventions } from "./conventions/conventions.js";
import { at, listAt, textAt } from "./fields.js";
import { type Health, pending } from "./verdict.js";

export type { Health };

/** How an object of any kind stands, by its own status alone. */
export function healthOf(object: KubeObject & { status?: unknown }, reader: Reader, now: number): Health {
  const rule = builtInRuleFor(object);
  const health = (rule ?? byConventions)(object, reader, now);
  // An operator also tells in this way of a deletion that fails.
  if (!rule && health.status === "failed") return health;
  if (!at(object, "metadata", "deletionTimestamp")) return health;
  const finalizers = listAt(object, "metadata", "finalizers").flatMap((name) => textAt(name) || []);
  const held = finalizers.length > 0 ? `, and is held by ${finalizers.join(", ")}` : "";
  return pending(`is being deleted${held}${health.status === "failed" ? `: ${health.state}` : ""}`);
}
