// Estimates how often `explain` is right on the build logs of a project that it has not seen.
// Usage: node bench/explain-unseen.mjs FOLDER [--misses]
// FOLDER has gzipped logs, and a labels.jsonl of {log, project, chunk}, where `chunk` is the lines that say why.
//
// The ranking's wordings were written with such logs at hand. So each project is left out in turn: it is scored
// without every wording that only its own logs need, as that one may never have been written without them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, stripVTControlCharacters } from "node:util";
import { gunzipSync } from "node:zlib";
import { build } from "esbuild";

const { values, positionals } = parseArgs({
  options: { misses: { type: "boolean" } },
  allowPositionals: true,
});
const [folder] = positionals;
if (!folder) {
  console.error("Name the folder of the labelled logs.");
  process.exit(2);
}

const { explain, patterns } = await loadSource();
const rows = readFileSync(join(folder, "labels.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line))
  .map((row) => ({ ...row, text: String(gunzipSync(readFileSync(join(folder, row.log)))) }));
const projects = [...new Set(rows.map(({ project }) => project))];

const { results: seen, matched } = scoreRecording();
const owned = new Map(patterns.map((pattern) => [pattern, ownedWordings(pattern, matched.get(pattern))]));
const unseen = projects.flatMap(scoreLeftOut);
tell(`With every wording, ${projects.length} projects`, seen);
tell("With each project left out", unseen);
for (const { row, isRight, said, isGuess } of values.misses ? unseen : []) {
  const wanted = tidy(row.chunk.trim().split("\n")[0]).slice(0, 200);
  if (!isRight)
    console.log(`${row.project} ${row.log}\n  want ${wanted}\n  ${isGuess ? "guess" : "sure"} ${said}`);
}

/** The source, and not the build, which does not export the patterns. */
async function loadSource() {
  const source = fileURLToPath(new URL("../packages/diagnose/src", import.meta.url));
  const files = readdirSync(join(source, "rank/signals"));
  const contents = [
    'export { explain } from "./explain.ts";',
    ...files.map((file, at) => `export * as signals${at} from "./rank/signals/${file}";`),
  ].join("\n");
  const outfile = fileURLToPath(new URL("../node_modules/.cache/explain-unseen.mjs", import.meta.url));
  const options = { bundle: true, format: "esm", platform: "node", external: ["yaml"], outfile };
  await build({ stdin: { contents, resolveDir: source }, ...options });
  const { explain, ...signals } = await import(outfile);
  const within = (value) =>
    value instanceof RegExp ? value : typeof value === "object" ? Object.values(value).flatMap(within) : [];
  return { explain, patterns: [...new Set(within(signals))] };
}

/** Scores every log, and notes which lines of which project each pattern matched. */
function scoreRecording() {
  const matched = new Map(
    patterns.map((pattern) => [pattern, new Map(projects.map((one) => [one, new Set()]))]),
  );
  const results = rows.map((row) => {
    for (const pattern of patterns) {
      pattern.test = (line) => {
        const isMatch = pattern.exec(line) !== null;
        if (isMatch) matched.get(pattern).get(row.project).add(line);
        return isMatch;
      };
    }
    return score(row);
  });
  for (const pattern of patterns) delete pattern.test;
  return { results, matched };
}

/** The alternatives of a pattern that exactly one project needs. */
function ownedWordings({ source, flags }, linesByProject) {
  return alternativesOf(source).flatMap((alternative) => {
    const rest = new RegExp(without(source, [alternative]), flags);
    const needing = projects.filter((one) => [...linesByProject.get(one)].some((line) => !rest.test(line)));
    return needing.length === 1 ? { ...alternative, project: needing[0] } : [];
  });
}

/** Where each alternative starts and ends, at any depth. */
function alternativesOf(source) {
  const found = [];
  const open = [{ start: 0, isChoice: true }];
  for (const { 0: token, index } of `${source})`.matchAll(
    /\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?<?[:=!])?|[|)]/g,
  )) {
    if (token.startsWith("(")) open.push({ start: index + token.length });
    if (token !== "|" && token !== ")") continue;
    const { start, isChoice } = open.pop();
    if (isChoice || token === "|") found.push({ start, end: index });
    if (token === "|") open.push({ start: index + 1, isChoice: true });
  }
  return found;
}

function without(source, alternatives) {
  const starts = new Set(alternatives.map(({ start }) => start));
  return source.replace(/./gs, (character, at) => (starts.has(at) ? `(?!)${character}` : character));
}

function scoreLeftOut(project) {
  for (const pattern of patterns) {
    const own = owned.get(pattern).filter((wording) => wording.project === project);
    const rest = new RegExp(without(pattern.source, own), pattern.flags);
    pattern.test = (line) => rest.test(line);
  }
  return rows.filter((row) => row.project === project).map(score);
}

/** Right if the root cause, or the tool's words just above a known one, is a labelled line or a part of one. */
function score(row) {
  const levels = [];
  for (let level = explain(row.text); level; level = level.cause ?? level.errors?.[0]) levels.unshift(level);
  const answers = levels
    .slice(0, levels[0].code ? 2 : 1)
    .flatMap(({ name, message }) => [message, `${name}: ${message}`])
    .map((answer) => tidy(answer).slice(0, 300));
  const labelled = row.chunk.split(/[\r\n]+/).map(tidy);
  const holds = (whole, part) => whole === part || (part.length >= 10 && whole.includes(part));
  const isRight = answers.some((answer) =>
    labelled.some((line) => holds(line, answer) || holds(answer, line)),
  );
  return { row, isRight, said: answers[0], isGuess: levels[0].guessed === true };
}

/** The labels have colour codes without their escape byte. */
function tidy(line) {
  return stripVTControlCharacters(line)
    .replace(/\[[\d;?]*[mK]|\p{Cc}(?<!\s)/gu, "")
    .replace(/\s+/g, " ")
    .trim();
}

function tell(title, results) {
  const share = (some) => {
    const right = some.filter(({ isRight }) => isRight).length;
    return `${right}/${some.length} (${Math.round((100 * right) / Math.max(some.length, 1))}%)`;
  };
  const [guesses, others] = [true, false].map((is) => results.filter(({ isGuess }) => isGuess === is));
  console.log(`${title}: ${share(results)} right; guesses ${share(guesses)}, others ${share(others)}`);
}
