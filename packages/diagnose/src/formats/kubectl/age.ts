const UNITS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, y: 31_536_000 };

export const AGE = /(?:\d{1,4}[smhdy]){1,3}|<unknown>|<invalid>/;

/** Undefined for `<unknown>`. kubectl writes `<invalid>` for a time that is ahead of its clock. */
export function ageMs(age = "<unknown>"): number | undefined {
  if (age === "<unknown>") return undefined;
  const parts = [...age.matchAll(/(\d+)(\w)/g)];
  return 1000 * parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
}
