import type { Envelope } from "../envelope.js";
import { rootCause } from "../root-cause.js";
import { pathOf } from "../shrink.js";
import { shorten } from "../text/shorten.js";
import { toEnvelope } from "../to-envelope.js";

/** One line with the top, the root cause and any possible root cause. The top gives way first. */
export function summarize(failure: Envelope | Error, maxLength = 300): string {
  const envelope = toEnvelope(failure, { stack: false, maxBytes: 2 ** 18 });
  const path = pathOf(envelope);
  const root = path.at(-1) ?? envelope;
  const guess = path.findLast((level) => level.possibleCause)?.possibleCause;

  const top = headline(envelope);
  const possible = guess ? oneLine(rootCause(guess).message) : "";
  const tail = guess ? "; possible root cause: " : "";
  const saysItAll =
    top.includes(oneLine(root.message)) && top.length + tail.length + possible.length <= maxLength;
  const cause = root === envelope || saysItAll ? "" : headline(root);
  const joint = cause && " caused by ";

  let room = maxLength - joint.length - tail.length;
  const take = (text: string, leave: number): string => {
    const part = shorten(text, room - Math.floor(leave));
    room -= part.length;
    return part;
  };
  const forTop = Math.min(top.length, room / (cause ? 5 : 2));
  const causePart = take(cause, forTop + Math.min(possible.length, room / 2.5));
  const possiblePart = take(possible, forTop);
  return shorten(take(top, 0) + joint + causePart + tail + possiblePart, maxLength);
}

/** `Name: message`, without a name that adds nothing. */
function headline({ name, message }: Envelope): string {
  return oneLine(name === "Error" || name === message ? message : `${name}: ${message}`);
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
