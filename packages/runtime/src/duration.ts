import { counted } from "./words.js";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+)(ms|[smhd])/g;
const SPOKEN = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Seconds, or a duration such as `90s` or `1h30m`, as milliseconds. Undefined if it is neither. */
export function durationMs(text: string): number | undefined {
  const duration = /^[\d.]+$/.test(text) ? `${text}s` : text;
  if (duration === "" || duration.replace(PART, "") !== "") return undefined;
  let total = 0;
  for (const [, amount, unit = "s"] of duration.matchAll(PART)) total += Number(amount) * (UNITS[unit] ?? 0);
  return Math.ceil(total);
}

/** `40 seconds`, `90 minutes`, `3 days`: in the largest unit of which it has two. */
export function roughly(ms: number): string {
  const [unit, size] = SPOKEN.find(([, one]) => ms >= 2 * one) ?? ["second", 1000];
  return counted(Math.round(ms / size), unit);
}
