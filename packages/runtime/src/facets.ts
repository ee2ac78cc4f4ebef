import type { Envelope } from "@failform/error-envelope";

/**
 * What the inbox files a failure under, and so what a reporter may not fold together. On the way to the root
 * cause, the outermost phase is the step that the app was in, and the innermost fault and hint know best.
 */
export function facetsOf(level: Envelope): { phase?: string; fault?: string; hint?: string } {
  const next = level.cause ?? level.errors?.[0];
  const below = next ? facetsOf(next) : {};
  return {
    phase: level.phase ?? below.phase,
    fault: below.fault ?? level.fault,
    hint: below.hint ?? level.hint,
  };
}
