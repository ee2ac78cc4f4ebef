import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  parseAllDocuments,
  Scalar,
  visit,
} from "yaml";
import type { FieldPath } from "./field-name.js";
import { Literal } from "./literal.js";
import { MAX_NESTING, positionsIn, problemAt, Source } from "./source.js";
import { YAML_DIALECTS, type YamlDialect } from "./yaml-dialects.js";

const MAX_ALIASES = 1000;

/** The documents of a YAML file that are not empty. */
export function parseYaml(text: string, file: string, dialect: YamlDialect): Source[] {
  checkNesting(text, file);
  const documents = parseAllDocuments(text, {
    ...YAML_DIALECTS[dialect],
    // The parser would compare each key with all before it, which takes minutes in a large mapping.
    uniqueKeys: false,
    merge: true,
    prettyErrors: false,
    logLevel: "error",
  });
  const at = positionsIn(text);
  return documents.flatMap((document) => {
    const fail = (offset: number, message: string): never => {
      throw problemAt(file, at(offset), message);
    };
    const [error] = [
      ...document.errors,
      ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
    ];
    if (error?.code === "RESOURCE_EXHAUSTION") fail(error.pos[0], `nested more than ${MAX_NESTING} deep`);
    if (error) fail(error.pos[0], invalid(error.message));
    // PyYAML takes the last.
    if (dialect !== "python") checkKeys(document, fail);
    checkAliases(document, fail);
    const value = toData(document, (message) => fail(document.range[0], message));
    return value === null ? [] : [new Source(file, value, (path) => at(offsetOf(document, path)))];
  });
}

// The parser quotes what it stumbles on, which may be a password that starts with `*`, `!`, `|` or `>`.
function invalid(message: string): string {
  const [, problem, quoted] = /^(.*?)(?:: (.*))?$/s.exec(message) ?? [];
  const isQuotation =
    /^(?:Unresolved|Could not resolve|Block scalar header|Not a YAML|Unexpected \S+ token)/.test(message);
  return `not valid YAML: ${isQuotation && quoted ? `${problem}; if this is text, put it in quotes` : message}`;
}

// Millions of open brackets or dashes on one line would be parsed for minutes before they failed.
function checkNesting(text: string, file: string): void {
  let depth = 0;
  let dashes = 0;
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (token === "-" || token === "?") dashes++;
    else if (token === "\n") dashes = 0;
    if (depth + dashes > MAX_NESTING)
      throw problemAt(file, positionsIn(text)(offset), `nested more than ${MAX_NESTING} deep`);
    // The lexer also yields control characters of its own, which are not in the text.
    if (!/^[\x02\x18\x1f]$/.test(token)) offset += token.length;
  }
}

function toData(document: Document, fail: (message: string) => never): unknown {
  let value: unknown;
  try {
    keepAsTyped(document);
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    fail(
      /alias count/.test(message) ? `its aliases expand more than ${MAX_ALIASES} times` : invalid(message),
    );
  }
  // An alias inside its own anchor ends here too.
  return isTooDeep(value, MAX_NESTING) ? fail(`nested more than ${MAX_NESTING} deep`) : value;
}

/** `1.1` and `1.10` are two keys, and a merge key may be repeated. */
function checkKeys(document: Document, fail: (offset: number, message: string) => never): void {
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string | undefined>();
      for (const { key } of items) {
        if (!isScalar(key) || typeof key.value === "symbol") continue;
        if (seen.has(key.source)) fail(key.range?.[0] ?? 0, `the field ${key.source} is given twice`);
        seen.add(key.source);
      }
    },
  });
}

/** The parser would not say where it stands. */
function checkAliases(document: Document, fail: (offset: number, message: string) => never): void {
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source))
        fail(
          node.range?.[0] ?? 0,
          invalid(`Unresolved alias (the anchor must be set before the alias): ${node.source}`),
        );
    },
  });
}

/** A key is always text. A number or a flag keeps its spelling, unless a tag says what it is. */
function keepAsTyped(document: Document): void {
  const anchored = new Map<string, string | undefined>();
  visit(document, {
    // These become a string and a Map, in which no literal would be found again.
    Collection: (place, { tag }) => (place === "key" || tag?.endsWith(":omap") ? visit.SKIP : undefined),
    Scalar(place, node) {
      const { value, source, anchor, tag } = node;
      if (anchor) anchored.set(anchor, source);
      if (source === undefined || tag || typeof value === "symbol") return;
      if (place === "key") node.value = source;
      else if (typeof value === "number" || typeof value === "boolean")
        node.value = new Literal(value, source, "yaml");
    },
    Alias(place, { source, range }) {
      const text = place === "key" ? anchored.get(source) : undefined;
      return text === undefined ? undefined : Object.assign(new Scalar(text), { range });
    },
  });
}

function isTooDeep(value: unknown, room: number): boolean {
  if (typeof value !== "object" || value === null || value instanceof Literal) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}

function offsetOf(document: Document, path: FieldPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    const start = pair?.key ?? (isSeq(node) ? node.items[Number(key)] : undefined);
    if (!isNode(start)) break;
    offset = start.range?.[0] ?? offset;
    node = pair ? pair.value : start;
  }
  return offset;
}
