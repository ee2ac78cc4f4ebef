import type { Envelope } from "@failform/error-envelope";
import { sanitize, sanitizeLines } from "@failform/error-envelope/text";
import type { Line } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { clip } from "./clip.js";

const BEFORE = 4;
const AFTER = 5;
const OWN_LENGTH = 1000;
const OTHER_LENGTH = 200;
// How far away the words may be that give a secret away, such as a key's first line or a Secret's `kind`.
const CONTEXT = { lines: 110, length: 2 ** 14 };
// Terraform's box, and a quotation.
const BAR = /^(?:[│>](?: |$))*/;

/** The line at `index` and those around it. Secrets are masked before anything is cut. */
export function excerptAt(log: Log, index: number): Pick<Envelope, "excerpt" | "excerptLine"> {
  const first = log.find(Math.max(0, index - BEFORE), index, ({ shown }) => shown !== "") ?? index;
  const lines = masked(log, first, index + AFTER).map((line, offset) =>
    clip(line, first + offset === index ? OWN_LENGTH : OTHER_LENGTH),
  );
  return { excerpt: lines.join("\n").trimEnd(), excerptLine: index - first + 1 };
}

/** The lines are masked together and without their margins, as a secret may span them. */
function masked(log: Log, first: number, last: number): string[] {
  const above = contextOf(log, first, -1).reverse();
  const own = Array.from({ length: last - first + 1 }, (_, offset) => log.at(first + offset));
  const texts = sanitizeLines([...above, ...own, ...contextOf(log, last, 1)].map(withoutMargin));
  return own.map((line, offset) => {
    const margin = line.shown.slice(0, line.shown.length - withoutMargin(line).length);
    return sanitize(margin + texts[above.length + offset]);
  });
}

/** The lines beyond `edge`, nearest first. */
function contextOf(log: Log, edge: number, way: 1 | -1): Line[] {
  const lines: Line[] = [];
  for (let length = 0; lines.length < CONTEXT.lines && length < CONTEXT.length; ) {
    const line = log.at(edge + way * (lines.length + 1));
    length += line.text.length;
    lines.push(line);
  }
  return lines;
}

function withoutMargin({ text }: Line): string {
  return text.replace(BAR, "");
}
