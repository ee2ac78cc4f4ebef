import { chain, type Finding, named, type ReadText } from "../finding/finding.js";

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
  const preamble = new Set<string>();
  let at = 0;
  while (PREAMBLE.test(lines[at] ?? "")) {
    const [message = "", ...rest] = (lines[at] ?? "").split("Additional information:");
    preamble.add(message);
    lines[at] = rest.join("").trim();
    if (lines[at] === "") at++;
  }
  const levels: Finding[] = [...preamble].map((message) => ({ message }));
  const top = named(text.includes("(scale): ") ? "ScaleFailed" : "DeployFailed");
  if (levels.length === 0) levels.push({ message: `the ${top.phase} failed` });
  if (at < lines.length) levels.push(readText(lines.slice(at).join("\n")));
  return { message: text, ...chain(levels), ...top };
}
