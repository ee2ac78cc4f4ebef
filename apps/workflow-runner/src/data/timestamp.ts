const RFC_3339 = /^(\d{4}-\d\d-\d\d)T((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** Milliseconds since 1970, with their fraction. */
export function parseTimestamp(text: string): number | undefined {
  const [, day, time, fraction = 0, zone] = RFC_3339.exec(text) ?? [];
  const whole = day ? Date.parse(`${day}T${time}${zone}`) : Number.NaN;
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(whole) || !new Date(`${day}T00:00:00Z`).toISOString().startsWith(`${day}`))
    return undefined;
  return whole + Number(fraction) * 1000;
}

let last = { at: Number.NaN, text: "" };

/** Remembers its last answer: thousands of states are entered in one millisecond. */
export function formatTimestamp(at: number): string {
  if (at !== last.at) last = { at, text: new Date(at).toISOString() };
  return last.text;
}
