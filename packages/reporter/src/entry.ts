import { hash } from "node:crypto";
import { type Envelope, fingerprint } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";

/** What a report is worth when room or time is short. The lowest is kept longest and sent first. */
export const RANK = { crash: 0, first: 1, count: 2, repeat: 3 };

/** A report in memory, with the repeats that were folded into it. */
export interface Entry {
  id: string;
  /** Without what folding adds. */
  json: string;
  /** The same for the reports of one reporter that may be folded together. */
  cause: string;
  rank: number;
  count: number;
  lastTime: string;
  /** Each as JSON, which is a copy: the caller's string may be a slice that keeps a huge one alive. */
  subjects: string[];
}

const MAX_COUNT = 2 ** 31 - 1;
const MAX_SUBJECTS = 10;

export function entryOf(report: Report): Entry {
  const { id, time, subject, data, crashed } = report;
  return {
    id,
    json: JSON.stringify(report),
    cause: hash("sha1", JSON.stringify([fingerprint(data), facetsOf(data), crashed])).slice(0, 12),
    rank: crashed ? RANK.crash : RANK.first,
    count: 1,
    lastTime: time,
    subjects: subject ? [JSON.stringify(subject)] : [],
  };
}

/** False, and nothing changes, if the sum is too large for a CloudEvents integer. */
export function fold(repeat: Entry, into: Entry): boolean {
  if (into.count + repeat.count > MAX_COUNT) return false;
  into.count += repeat.count;
  if (repeat.lastTime > into.lastTime) into.lastTime = repeat.lastTime;
  if (into.subjects.length < MAX_SUBJECTS) {
    into.subjects = [...new Set([...into.subjects, ...repeat.subjects])].slice(0, MAX_SUBJECTS);
  }
  return true;
}

/** Its rank once it is stored or sent. Folded or not, a repeat takes no room that is kept for others. */
export function urgencyOf({ rank, count }: Entry): number {
  return count > 1 ? Math.min(rank, RANK.count) : rank;
}

export function jsonOf({ json, count, lastTime, subjects }: Entry): string {
  if (count === 1) return json;
  const samples = subjects.length > 0 ? `[${subjects.join(",")}]` : undefined;
  return `${json.slice(0, -1)},${JSON.stringify({ count, lasttime: lastTime, subjects: samples }).slice(1)}`;
}

/** What the inbox counts a cause by: the outermost phase and the innermost fault. */
function facetsOf(level: Envelope): { phase?: string; fault?: string } {
  const next = level.cause ?? level.errors?.[0];
  const below = next ? facetsOf(next) : {};
  return { phase: level.phase ?? below.phase, fault: below.fault ?? level.fault };
}
