import { chain, type Finding } from "../answer/finding.js";
import type { ReadText } from "../structure/record.js";

export const DEIS_EXCEPTION = /^(?:error: )?\((?:app::\w+|scale)\): /;
const PREFIXES = /^error: (?=\()|\((?:app::\w+|scale)\): /g;
const PREAMBLE = /^There was a problem (?:while )?(?:deploying|scaling)/;

/** A Deis release's `exception`: a line about the release, a line about the Deployment, then the cause. */
export function readDeisException(text: string, readText: ReadText): Finding {
  const lines = text
    .replace(PREFIXES, "")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const levels: Finding[] = [];
  while (PREAMBLE.test(lines[0] ?? "")) {
    const [message = "", ...rest] = (lines.shift() ?? "").split("Additional information:");
    if (rest.join("").trim()) lines.unshift(rest.join("").trim());
    if (!levels.some((level) => level.message === message)) levels.push({ message });
  }
  const [name, phase] = text.includes("(scale): ") ? ["ScaleFailed", "scale"] : ["DeployFailed", "deploy"];
  if (levels.length === 0) levels.push({ message: `the ${phase} failed` });
  if (lines.length > 0) levels.push(readText(lines.join("\n")));
  return { message: text, ...chain(levels), name, phase };
}
