import { type Envelope, rootCause } from "@failform/error-envelope";
import { lastSeen } from "@failform/kube-rules/objects";
import { judge, type Pasted } from "@failform/kube-rules/pasted/judge";
import { type Strength, strongest, type Verdict } from "@failform/kube-rules/pasted/verdict";
import type { Reader } from "@failform/kube-rules/reader";
import { field } from "@failform/runtime/json";
import { remembering } from "@failform/runtime/remember";
import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import { knownRootOf } from "../../known-root.js";
import type { Log, Span } from "../../lines/log.js";
import type { InnerText } from "../format.js";
import { withRetryByWords } from "./retry.js";

/** An object, and the line from which to look for what it says. */
export interface Source {
  pasted: Pasted;
  from?: number;
}

// A container's log outweighs all but the first, if it shows an exception or a known cause.
const WEIGHTS: Record<Strength, number> = { stated: 10, symptom: 6, bare: 4, faint: 2 };
// Of those that fail, from the end. The rest are unlikely to say more.
const MAX_JUDGED = 50;
// Longer than any of the cluster's back-offs, so an object that has been quiet for this long has stopped failing.
const STALE_MS = 20 * 60_000;
const QUOTED_LENGTH = 40;

/** The block of these objects, which fails as the one does that explains most. None if the rules cannot read them. */
export function blockOf(log: Log, span: Span, sources: Source[], inner: InnerText): Block | undefined {
  const reader = readerOf(inner);
  const verdicts: (Verdict & Source)[] = [];
  let isRead = false;
  for (const source of latestFirst(sources)) {
    const current = verdicts.find(({ strength }) => strength !== "faint");
    const time = warnedAt(source.pasted);
    if (current && time > 0 && warnedAt(current.pasted) - time > STALE_MS) continue;
    const verdict = judge(source.pasted, reader);
    isRead ||= verdict !== "unknown";
    if (typeof verdict === "object") verdicts.push({ ...verdict, ...source });
    if (verdicts.length === MAX_JUDGED || verdicts.at(-1)?.strength === "stated") break;
  }
  const best = strongest(verdicts);
  if (!best) return isRead ? span : undefined;
  const own = field(best.event, "index");
  const index = typeof own === "number" ? own : lineSaying(log, span, best);
  return failedBlock(span, index, WEIGHTS[best.strength], best.failure);
}

export function failedBlock(span: Span, index: number, weight: number, verdict: Envelope): Block {
  const read = (): Finding => ({ message: verdict.message, verdict: withRetryByWords(verdict) });
  return { ...span, failure: { index, weight, read } };
}

function readerOf(inner: InnerText): Reader {
  return {
    explain: inner.explain,
    knownCause: remembering((words) => {
      const found = inner.explain(words);
      return found ? knownRootOf(found) : null;
    }),
  };
}

function warnedAt({ events }: Pasted): number {
  return events.reduce(
    (last, event) => (event.type === "Warning" ? Math.max(last, lastSeen(event)) : last),
    0,
  );
}

function latestFirst(sources: Source[]): Source[] {
  return sources
    .map((source) => ({ source, time: warnedAt(source.pasted) }))
    .sort((a, b) => a.time - b.time)
    .map(({ source }) => source)
    .reverse();
}

/** The rules keep no line numbers, so the line is found again by its words. */
function lineSaying(
  log: Log,
  { start, end }: Span,
  { failure, event, from = start }: Verdict & Source,
): number {
  const root = rootCause(failure);
  const quotes = [root.message, event?.message, failure.message].flatMap((words = "") => [
    words.slice(0, QUOTED_LENGTH),
    words.slice(-QUOTED_LENGTH),
    ...words
      .split(/: |\n|"/, 8)
      .filter((part) => part.length > 15)
      .map((part) => part.slice(0, QUOTED_LENGTH)),
  ]);
  const labels = [
    failure.code,
    failure.name,
    "ImagePullBackOff",
    "Exit Code",
    "exitCode",
    "Terminating",
    "False",
  ];
  for (const words of [...quotes, ...labels]) {
    // The bytes are searched first, which is much faster than reading the lines.
    if (!words || log.lastHolding(words, start, end) < 0) continue;
    const index = log.find(from, end - 1, ({ text }) => text.includes(words));
    if (index !== undefined) return index;
  }
  return from;
}
