import { type Envelope, pathOf } from "../envelope.js";
import { rootCause } from "../root-cause.js";
import { shorten } from "../text/shorten.js";
import { toEnvelope } from "../to-envelope.js";

/**
 * One line with the top, the root cause and any possible root cause. The top gives way first.
 *
 * @example
 * summarize(error); // "TypeError: fetch failed caused by connect ECONNREFUSED 127.0.0.1:5439"
 */
export function summarize(failure: Envelope | Error, maxLength = 300): string {
  const envelope = toEnvelope(failure, { stack: false, maxBytes: 2 ** 18 });
  const path = pathOf(envelope);
  const root = path.at(-1) ?? envelope;
  if (root.guessed) return summarizeGuess(envelope, root, maxLength);
  const guess = path.findLast((level) => level.possibleCause)?.possibleCause;

  const top = headline(envelope);
  const possible = guess ? oneLine(rootCause(guess).message) : "";
  const possibleLead = guess ? "; possible root cause: " : "";
  const topSaysItAll =
    top.includes(oneLine(root.message)) && (top + possibleLead + possible).length <= maxLength;
  const cause = root === envelope || topSaysItAll ? "" : headline(root);
  const causeLead = cause ? " caused by " : "";

  // The cause takes the room first, but leaves the others a share of it.
  const room = maxLength - causeLead.length - possibleLead.length;
  const topShare = Math.min(top.length, room / (cause ? 5 : 2));
  const possibleShare = Math.min(possible.length, room / 2.5);
  const causePart = shorten(cause, room - Math.floor(topShare + possibleShare));
  const possiblePart = shorten(possible, room - causePart.length - Math.floor(topShare));
  const topPart = shorten(top, room - causePart.length - possiblePart.length);
  return shorten(topPart + causeLead + causePart + possibleLead + possiblePart, maxLength);
}

/** The next best gets only the room that is left. */
function summarizeGuess(envelope: Envelope, root: Envelope, maxLength: number): string {
  const guess = `best guess: ${headline(root)}`;
  const topRoom = Math.max(maxLength - guess.length - 2, maxLength / 5);
  const top = root === envelope ? "" : `${shorten(headline(envelope), topRoom)}; `;
  const line = top + shorten(guess, maxLength - top.length);
  const next = root.possibleCause ? `; next best: ${headline(rootCause(root.possibleCause))}` : "";
  const room = maxLength - line.length;
  return shorten(room >= Math.min(next.length, 60) ? line + shorten(next, room) : line, maxLength);
}

/** `Name: message`, without a name that adds nothing. */
function headline({ name, message }: Envelope): string {
  return oneLine(name === "Error" || name === message ? message : `${name}: ${message}`);
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
