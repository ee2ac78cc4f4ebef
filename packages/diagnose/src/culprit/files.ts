import { anyOf } from "../patterns.js";
import type { Clue } from "./clue.js";

const QUOTED_PATH = /(?<=["'‘`])(?:\/|[A-Z]:\\)[^"'’`\n]{1,500}(?=["'’`])/;
// Not a route, nor the script that is speaking, as in `/opt/run.sh: line 3: …` or `… in /srv/a.php on line 3`.
const BARE_PATH =
  /(?<=^|[\s(=])(?<!(?:GET|POST|PUT) )\/[\w.@+~/-]*\w(?![\w.@+~/-]*(?:: line |: ?\d| on line ))/;
const PATH = new RegExp(anyOf([QUOTED_PATH, BARE_PATH]), "g");
const ROUTE = /^\/(?:api|v\d+)\//;
// A part of a path that is new for each file or each run.
const VARIES = /\d{3}|^\d+$|^(?=[a-f]*\d)[\da-f]{8}|^\.?tmp\w|[.-][a-z\d]*[A-Z]\w*\d/;

/** The file that could not be used, or its folder if the file's name is new each time. */
export function fileIn(clues: Clue[]): string | undefined {
  const parts = partsIn(clues);
  const end = parts?.findIndex((part, index) => index > 1 && VARIES.test(part)) ?? -1;
  return parts?.slice(0, end < 0 ? undefined : end).join("/");
}

/** A path does not show where its disk is mounted. That is seldom deeper than two folders, or three in /var/lib. */
export function folderIn(clues: Clue[]): string | undefined {
  const parts = partsIn(clues);
  if (!parts) return undefined;
  const [, top, second] = parts;
  if (top === "dev") return parts.slice(0, 3).join("/");
  const depth = top === "tmp" ? 1 : top === "var" && second === "lib" ? 3 : 2;
  const folders = parts.slice(0, Math.max(Math.min(depth + 1, parts.length - 1), 2));
  return fileIn([{ text: "", details: { path: folders.join("/") } }]);
}

/** Of a copy, the last path is the one that was written. */
function partsIn(clues: Clue[]): string[] | undefined {
  // A command's failure names its program.
  for (const { text, details = {} } of clues.filter((clue, index) => index === 0 || !clue.details?.command)) {
    const isRequest = details.method ?? details.status ?? ROUTE.exec(String(details.path));
    const given = [details.dest, !isRequest && details.path].find((path) =>
      /^(?:\/|[A-Z]:\\)/.test(String(path)),
    );
    const path = given ?? text.match(PATH)?.at(-1);
    if (path)
      return String(path)
        .slice(0, 500)
        .split(/[/\\]+/);
  }
  return undefined;
}
