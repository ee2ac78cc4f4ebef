import { InputError } from "../failures/input-error.js";
import { parseJson } from "./json.js";
import { problemAt, type Source } from "./source.js";
import { displayName, readText } from "./text.js";
import { parseYaml } from "./yaml.js";
import type { YamlDialect } from "./yaml-dialects.js";

interface ReadOptions {
  yaml?: YamlDialect;
}

/** The one document of a user's JSON or YAML file. */
export async function readDocument(path: string, options?: ReadOptions): Promise<Source> {
  const [first, second] = await readDocuments(path, options);
  if (second)
    throw problemAt(second.file, second.locate([]), "expected one document, but a second starts here");
  return first;
}

/** Every document of a user's JSON, JSON Lines or YAML file. An empty file is an error. */
export async function readDocuments(path: string, options?: ReadOptions): Promise<[Source, ...Source[]]> {
  return parseDocuments(await readText(path), displayName(path), options);
}

/** The same for text at hand, such as a flag's value. `file` names it in messages. */
export function parseDocuments(text: string, file: string, options: ReadOptions = {}): [Source, ...Source[]] {
  const [first, ...rest] = text.trim() === "" ? [] : parsePasted(text, file, options);
  if (!first) throw new InputError(`${file} is empty`, { details: { file } });
  return [first, ...rest];
}

/** Text that was copied from a page fails in ways that a parser's own words do not show. */
function parsePasted(text: string, file: string, options: ReadOptions): Source[] {
  try {
    return parse(text, file, options);
  } catch (error) {
    if (!(error instanceof InputError) || !/not valid (?:YAML|JSON)/.test(error.message)) throw error;
    if (text.startsWith("```"))
      throw problemAt(file, { line: 1, column: 1 }, "remove the Markdown fence (```) around the text");
    const line = Number(error.details?.line);
    const column = (text.split("\n", line)[line - 1] ?? "").search(/(?<=^|[ :-])\u00a0/) + 1;
    if (column === 0) throw error;
    throw problemAt(file, { line, column }, "this is a no-break space (U+00A0); type a plain space");
  }
}

function parse(text: string, file: string, { yaml = "standard" }: ReadOptions): Source[] {
  if (/\.(?:jsonl|ndjson)$/i.test(file) || isJsonLines(text))
    return text.split("\n").flatMap((line, index) => (line.trim() ? [parseJson(line, file, index)] : []));
  if (/\.jsonc?$/i.test(file)) return [parseJson(text, file)];
  if (!/^\s*[{[]/.test(text)) return parseYaml(text, file, yaml);
  try {
    return [parseJson(text, file)];
  } catch (error) {
    // Flow-style YAML starts the same way, but does not quote its first key.
    if (!/\.ya?ml$/i.test(file) && /^[\s{[]*"/.test(text)) throw error;
    return parseYaml(text, file, yaml);
  }
}

function isJsonLines(text: string): boolean {
  return /^\s*\{.*\}\s*\n\{/.test(text.slice(0, 2 ** 16));
}
