// Parses YAML and JSON of which the start, the end or some of the middle may be missing.
import { ignoringErrors } from "@failform/runtime/ignoring-errors";
import { parseJson } from "@failform/runtime/json";
import loadYaml from "#load-yaml";
import { indentOf, isElision } from "../lines.js";

/** The key that stands for one above the first line. */
export const UNSEEN = "_";

// No rule reads these, and they are most of an object's lines.
const BULK =
  /^\s*"?(?:managedFields|labels|env|volumeMounts|template|tolerations|affinity|images|data|args|securityContext)"?:(?: [[{])?$/;
const OPTIONS = { uniqueKeys: false, prettyErrors: false, logLevel: "silent", strict: false } as const;
// The parser takes a second for each megabyte or two.
const MAX_LENGTH = 128_000;
const MAX_MENDED_LINES = 500;
const MAX_INDENT = 100;

export function parseWholeJson(lines: string[]): unknown {
  const text = lines.join("\n").trim().replace(/,$/, "");
  return parseJson(text) ?? parseJson(`{${text}}`);
}

/** The lines as YAML, or the last of them, without what would keep that from being parsed. */
export function asYaml(lines: string[], isJson: boolean): string[] {
  const kept = withoutBulk(lines.filter((line) => !isElision(line) && indentOf(line) < MAX_INDENT));
  const yaml = isJson ? kept.flatMap(withoutBrackets) : kept;
  const text = yaml.join("\n");
  return text.length <= MAX_LENGTH ? yaml : text.slice(-MAX_LENGTH).split("\n").slice(1);
}

/** `isSound`: it has no errors, so nothing was lost or misplaced. */
export function parseYaml(lines: string[]): { value: unknown; isSound: boolean } {
  const asItIs = parsed(lines);
  if (asItIs.isSound) return asItIs;
  // A selection often starts at the first word, and leaves the first line's indentation behind.
  const [first = "", second = "", ...rest] = lines;
  const isParent = first.endsWith(":") && !second.trimStart().startsWith("-");
  const indent = indentOf(second) - (isParent || first.startsWith("-") ? 2 : 0);
  if (indentOf(first) !== 0 || indent <= 0 || lines.length > MAX_MENDED_LINES) return asItIs;
  const mended = parsed([" ".repeat(indent) + first, second, ...rest]);
  return mended.isSound ? mended : asItIs;
}

function parsed(lines: string[]): { value: unknown; isSound: boolean } {
  const result = ignoringErrors(() => {
    const document = loadYaml().parseDocument([...parentsOf(lines), ...lines].join("\n"), OPTIONS);
    return { value: document.toJS({ maxAliasCount: 0 }), isSound: document.errors.length === 0 };
  });
  return result ?? { value: undefined, isSound: false };
}

/** The lines that a fragment needs above it, for those that are further left than its first. */
function parentsOf(lines: string[]): string[] {
  const parents: string[] = [];
  let least = Infinity;
  for (const line of lines) {
    const indent = indentOf(line);
    if (indent < 0 || indent >= least) continue;
    const margin = " ".repeat(indent);
    const isItem = /^-(?: |$)/.test(line.trimStart());
    if (least < Infinity) parents.unshift(isItem ? `${margin}-` : `${margin}${UNSEEN}:`);
    if (isItem) parents.unshift(`${margin}${UNSEEN}:`);
    least = indent;
  }
  return parents;
}

function withoutBulk(lines: string[]): string[] {
  let skipped = Infinity;
  return lines.filter((line) => {
    const indent = indentOf(line);
    if (
      indent > skipped ||
      (skipped < Infinity && (indent < 0 || (indent === skipped && line[indent] === "-")))
    )
      return false;
    skipped = BULK.test(line) ? indent : Infinity;
    return skipped === Infinity;
  });
}

/** JSON that is laid out as kubectl does it says the same by its indentation alone. */
function withoutBrackets(line: string): string[] {
  const text = line.replace(/,$/, "");
  const word = text.trimStart();
  if (/^[\]}]*$/.test(word)) return [];
  if (word === "{" || word === "[") return [text.replace(/.$/, "-")];
  return /^"[^"]*":/.test(word) ? [text.replace(/ [[{]$/, "")] : [text.replace(/\S/, "- $&")];
}
