import { anyOf } from "../text/pattern.js";
import { withoutIds } from "./ids.js";

const FRAME = /^\s*(?:at |File "|#\d+ )|:\d+:in |^\S*@\S+:\d/;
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
  // The sender's SDK has said that such a frame is not the app's.
  const lines = stack
    .trimEnd()
    .split("\n")
    .filter((line) => !line.startsWith("    via "));
  const frames = lines.filter((line) => line.length < MAX_FRAME_LENGTH && FRAME.test(line));
  // Python itself prints the innermost last, and a line of source under each.
  if (frames.length < lines.length && frames[0]?.includes('File "')) frames.reverse();
  const outside = frames.filter((frame) => !RUNTIME.test(frame));
  const own = outside.filter((frame) => !LIBRARY.test(frame));
  const [first, caller] = own.length > 0 ? own : outside;
  const top = first && describe(first);
  if (!top) return [];
  return caller && isAnonymous(top) ? [top, describe(caller)] : [top];
}

export function isAnonymous(frame: string): boolean {
  return !/[( ]/.test(frame) || /<(?:anonymous|lambda|\w+comp|genexpr)>/.test(frame);
}

function describe(frame: string): string {
  const plain = frame.trim().replace(MARKUP, "").replace(LINE_NUMBER, "").replace(BUNDLE_HASH, "#");
  return withoutIds(plain.replace(FOLDERS, (_, kept) => kept.replace(/^[/\\]/, "")));
}
