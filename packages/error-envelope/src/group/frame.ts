import { anyOf } from "../text/pattern.js";
import { withoutIds } from "./ids.js";

const FRAME = /^\s*(?:at |File "|#\d+ )|:\d+:in |^\S*@\S+:\d/;
// The sender's SDK has said that such a frame is not the app's.
const NOT_OWN = /^\s*via /;
const RUNTIME = anyOf([
  /node:|\((?:<anonymous>|native|index \d+)\)|<frozen |<internal:|\/rustc\//,
  /\/lib\/(?:python|ruby\/)[\d.]+\/(?!\w+-packages)|\/go[\d.-]*\/src\/(?![\w-]+\.\w+\/)/,
  /at (?:javax?|jdk|sun|kotlin|scala|System|Microsoft|runtime)\.|at panic /,
]);
const LIBRARY = anyOf([
  /node_modules|-packages[\\/]|\/(?:gems|vendor|pkg\/mod|\.cargo)\//,
  /at (?:org\.(?:apache|springframework|hibernate|postgresql|eclipse)|com\.(?:fasterxml|google|mysql)|io\.netty)\./,
]);
const MARKUP = /^\s*(?:at (?:async )?(?:Object\.|Module\.)?|File |#\d+ )| \[as \w+\]|"/g;
const LINE_NUMBER = /(?:\?\S*?)?(?::|, line |:line )\d+|\(\d+\)| \+0x\w+/g;
// A release's folder is no part of a file's name, but many files share these names.
const FOLDERS =
  /(?<![^\s(@])[^\s(@]*?([^\s(/\\]+[/\\](?:index|route|handler|views|models|tasks|utils|__init__)\.|[/\\](?![^\s)]*[/\\]))/g;
const BUNDLE_HASH = /(?<=-)[A-Z\d]{8}(?=\.[cm]?js)/;
const MAX_FRAME_LENGTH = 400;

/** The top frame of the app's own code, or else of a library, without its line. One with no name brings its caller. */
export function ownFrames(stack = ""): string[] {
  const lines = stack
    .trimEnd()
    .split("\n")
    .filter((line) => !NOT_OWN.test(line));
  const frames = lines.filter(isFrame);
  // Python itself prints the innermost last, and a line of source under each.
  if (frames.length < lines.length && frames[0]?.includes('File "')) frames.reverse();
  const owners = frames.map(ownerOfFrame);
  const shown = owners.includes("app") ? "app" : "library";
  const [first, caller] = frames.filter((_, index) => owners[index] === shown);
  const top = first && describe(first);
  if (!top) return [];
  return caller && isAnonymous(top) ? [top, describe(caller)] : [top];
}

/** Whether grouping takes this line of a stack for a frame. */
export function isFrame(line: string): boolean {
  return line.length < MAX_FRAME_LENGTH && FRAME.test(line);
}

/** Whose code a frame is in, as far as its path and its name tell. */
export function ownerOfFrame(frame: string): "app" | "library" | "runtime" {
  if (RUNTIME.test(frame)) return "runtime";
  return LIBRARY.test(frame) ? "library" : "app";
}

export function isAnonymous(frame: string): boolean {
  return !/[( ]/.test(frame) || /<(?:anonymous|lambda|\w+comp|genexpr)>/.test(frame);
}

function describe(frame: string): string {
  const plain = frame.trim().replace(MARKUP, "").replace(LINE_NUMBER, "").replace(BUNDLE_HASH, "#");
  return withoutIds(plain.replace(FOLDERS, (_, kept) => kept.replace(/^[/\\]/, "")));
}
