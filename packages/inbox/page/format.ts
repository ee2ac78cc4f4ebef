import type { Cause, Page } from "../src/answers.js";

const AGES: [string, number][] = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

export function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (Math.abs(seconds) < 5) return "just now";
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}

export function duration(seconds: number): string {
  const [unit, size] = AGES.find(([, length]) => seconds >= length) ?? ["s", 1];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** In the reader's own zone, which is named. */
export function exactTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "long",
    hourCycle: "h23",
  });
}

export function shortTime(time: number): string {
  return new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  });
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** How many a list has on all its pages. */
export function totalOf({ total, partial }: Page<unknown>, noun: string): string {
  return `${partial ? "At least " : ""}${counted(total, noun)}`;
}

/** Apps that are not listed cannot be told apart from one cause to the next. */
export function appsOf(causes: Cause[]): string {
  const listed = new Set(causes.flatMap(({ sources }) => sources.map(({ name }) => name)));
  const isUnsure = causes.some(
    ({ sources, totals, partial }) => partial || (causes.length > 1 && totals.sources > sources.length),
  );
  const count = Math.max(listed.size, ...causes.map(({ totals }) => totals.sources));
  return `${isUnsure ? "at least " : ""}${counted(count, "app")}`;
}

/** The end of a mute. */
export function untilWhen(time: string | null): string {
  return time ? `until ${shortTime(Date.parse(time))}` : "for good";
}
