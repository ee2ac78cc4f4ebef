import { isEnvelope } from "../capture/facts.js";
import { type Envelope, pathOf } from "../envelope.js";
import { sanitize } from "../mask/sanitize.js";
import { shorten } from "../text/shorten.js";
import { toEnvelope } from "../to-envelope.js";
import { withoutIds } from "./ids.js";
import { culpritOf, nodeCulprit, outageOf } from "./outages.js";
import { placeOfBug, placeOfFailure } from "./place.js";
import { hostsLostFrom, shapeOf } from "./shape.js";
import { isBug, isTerse, quotedPath, saysNothing } from "./terse.js";

/** All that a fingerprint is made from. */
export interface Grouping {
  /** The sender's `groupKey`, a known cause's `culprit`, the root's `message`, or that and its `place`. */
  by: "groupKey" | "culprit" | "message" | "place";
  /** The key, the kind of known cause, or the name and the message with `#` for what varies. */
  what: string;
  /** The culprit, or where it happened. Empty when nothing says. */
  where: string[];
}

// Read from both ends, and compared on less, so that neither `fit` nor a longer number moves the cut.
const READ_LENGTH = 2000;
const COMPARED_LENGTH = 400;
const CODE_DETAILS = ["status", "statusCode", "exitCode"];
const QUOTED_OR_PATH = /(?<!\w)["'][^"']{1,200}["']|(?<!\S)\/\S+/g;
const NAME_IN_CODE = /(?<=(?:reading|setting|attribute|property|method|^name) ['"`])[a-z_$]+(?=['"`])/i;

/**
 * Why a failure is grouped as it is.
 *
 * @example
 * groupingOf(new Error("user 31 has no billing profile"));
 * // { by: "message", what: "Error: user # has no billing profile", where: [] }
 */
export function groupingOf(failure: Envelope | Error): Grouping {
  const path = levelsOf(failure);
  const key = path.find((level) => level.groupKey)?.groupKey;
  if (key) return { by: "groupKey", what: key, where: [] };
  const root = path.at(-1) ?? toEnvelope(failure);
  const { code, culprit } = root.culprit && root.code ? root : (nodeCulprit(root.message) ?? root);
  const outage = outageOf(code);
  // Other trackers have a `culprit` too, which is only where it was thrown.
  if (culprit && code) return { by: "culprit", what: outage ?? code, where: [culpritOf(outage, culprit)] };
  // A database words each stage in its own way, and none of them says which server it is.
  if (outage && root.details?.product)
    return { by: "place", what: `${outage}: ${root.details.product}`, where: placeOfFailure(path) };
  return byWords(root, path, outage !== undefined);
}

function byWords(root: Envelope, path: Envelope[], isUnnamed: boolean): Grouping {
  const message = sanitize(shorten(root.message, READ_LENGTH));
  const shape = shapeOf(message);
  // Languages and drivers differ on the package, and on the case of a bare `error`.
  const name = root.name.replace(/^(?:[a-z]\w*\.)+(?=[A-Z])/, "").replace(/^error$/, "Error");
  const described = (words: string): string => `${name}: ${shorten(words, COMPARED_LENGTH)}`;
  const isMistake = isBug(root);
  const file = isMistake ? undefined : quotedPath(root);
  if (file)
    return {
      by: "place",
      what: described(shape),
      where: [`path ${withoutIds(shorten(file, COMPARED_LENGTH))}`],
    };
  if (!isMistake && !isUnnamed && !isTerse(root, shape))
    return { by: "message", what: described(shape), where: [] };

  const where = isMistake ? placeOfBug(path) : placeOfFailure(path);
  const codes = isMistake ? [] : [root.code, ...CODE_DETAILS.map((key) => root.details?.[key])];
  const unsaid = codes.filter((code) => code && !shape.includes(String(code)));
  const hosts = isMistake ? [] : hostsLostFrom(message, shape);
  // With nothing to say where, what would otherwise vary is all that there is to tell by.
  const lastResort = saysNothing(shape) ? valuesIn(message) : NAME_IN_CODE.exec(message)?.[0];
  const marks = [...new Set([...unsaid, ...hosts, where.length === 0 && lastResort])].filter(Boolean);
  return { by: "place", what: described(marks.length > 0 ? `${shape} (${marks.join(", ")})` : shape), where };
}

function valuesIn(message: string): string {
  return withoutIds(message.match(QUOTED_OR_PATH)?.join(" ") ?? "");
}

function levelsOf(failure: Envelope | Error): Envelope[] {
  const path = isEnvelope(failure) ? pathOf(failure) : [];
  return path.length > 0 && path.every(isEnvelope) ? path : pathOf(toEnvelope(failure));
}
