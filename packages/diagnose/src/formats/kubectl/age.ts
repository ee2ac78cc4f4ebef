import { durationMs } from "@failform/runtime/duration";

export const AGE = /(?:\d{1,4}[smhdy]){1,3}|<unknown>|<invalid>/;

/** Undefined for `<unknown>`. kubectl writes `<invalid>` for a time that is ahead of its clock. */
export function ageMs(age = "<unknown>"): number | undefined {
  if (age === "<unknown>") return undefined;
  return durationMs(age.replace(/(\d+)y/g, (_, years) => `${years * 365}d`)) ?? 0;
}
