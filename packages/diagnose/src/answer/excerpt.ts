import { sanitize } from "@failform/error-envelope/text";
import type { Log } from "../lines/log.js";
import { clip } from "./clip.js";

const BEFORE = 4;
const AFTER = 5;
const OWN_LENGTH = 1000;
const OTHER_LENGTH = 200;

/** The line at `index` and those around it. Secrets are masked before anything is cut. */
export function excerptAt(log: Log, index: number): string {
  const lines: string[] = [];
  for (let at = Math.max(0, index - BEFORE); at <= index + AFTER; at++) {
    lines.push(clip(sanitize(log.at(at).shown), at === index ? OWN_LENGTH : OTHER_LENGTH));
  }
  return lines.join("\n").replace(/^\n+/, "").trimEnd();
}
