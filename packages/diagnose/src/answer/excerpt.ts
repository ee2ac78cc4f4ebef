import type { Envelope } from "@failform/error-envelope";
import { sanitize } from "@failform/error-envelope/text";
import type { Log } from "../lines/log.js";
import { clip } from "./clip.js";

const BEFORE = 4;
const AFTER = 5;
const OWN_LENGTH = 1000;
const OTHER_LENGTH = 200;

/** The line at `index` and those around it. Secrets are masked before anything is cut. */
export function excerptAt(log: Log, index: number): Pick<Envelope, "excerpt" | "excerptLine"> {
  const lines: string[] = [];
  const first = log.find(Math.max(0, index - BEFORE), index, ({ shown }) => shown !== "") ?? index;
  for (let at = first; at <= index + AFTER; at++) {
    lines.push(clip(sanitize(log.at(at).shown), at === index ? OWN_LENGTH : OTHER_LENGTH));
  }
  return { excerpt: lines.join("\n").trimEnd(), excerptLine: index - first + 1 };
}
