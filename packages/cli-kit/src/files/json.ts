import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import type { InputError } from "../failures/input-error.js";
import type { FieldPath } from "./field-name.js";
import { Literal } from "./literal.js";
import { MAX_NESTING, type Position, positionsIn, problemAt, Source } from "./source.js";

const SYNTAX: Record<string, string> = {
  PropertyNameExpected: "expected a field name in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "expected the end of the document",
  UnexpectedEndOfString: "the string is not closed on its line",
  UnexpectedEndOfComment: "the comment is not closed",
  InvalidEscapeCharacter: "the string has an unknown escape; write a backslash as \\\\",
  InvalidCharacter: "the string has a tab or another control character that is not escaped",
};

/** One JSON document, which starts `linesBefore` lines into its file. Comments and trailing commas pass. */
export function parseJson(text: string, file: string, linesBefore = 0): Source {
  const positionOf = positionsIn(text);
  const at = (offset: number): Position => {
    const { line, column } = positionOf(offset);
    return { line: line + linesBefore, column };
  };
  const problem = (offset: number, message: string): InputError => problemAt(file, at(offset), message);

  checkNesting(text, problem);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error || !tree)
    throw problem(error?.offset ?? 0, `not valid JSON: ${error ? describe(error, text) : "no value"}`);
  return new Source(file, toData(tree, text, problem), (path) => at(offsetOf(tree, path)));
}

type Complain = (offset: number, message: string) => InputError;

// The parser is recursive, so this has to stop it before the stack does.
function checkNesting(text: string, problem: Complain): void {
  let depth = 0;
  const enter = (offset: number): undefined => {
    if (++depth > MAX_NESTING) throw problem(offset, `nested more than ${MAX_NESTING} deep`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

function describe({ error, offset }: ParseError, text: string): string {
  const known = SYNTAX[printParseErrorCode(error)];
  if (known) return offset >= text.trimEnd().length ? `${known}, but the text ends` : known;
  const code = text.codePointAt(offset) ?? 0;
  const unicode = code > 126 ? ` (U+${code.toString(16).toUpperCase().padStart(4, "0")})` : "";
  return `unexpected ${String.fromCodePoint(code)}${unicode}; text needs straight double quotes`;
}

function toData(node: Node, text: string, problem: Complain): unknown {
  if (node.type === "number" || node.type === "boolean")
    return new Literal(node.value, text.slice(node.offset, node.offset + node.length), "json");
  if (node.type === "array") return node.children?.map((item) => toData(item, text, problem));
  if (node.type !== "object") return node.value;
  const fields = new Map<string, unknown>();
  for (const { children: [key, value] = [], offset } of node.children ?? []) {
    if (fields.has(key?.value))
      throw problem(offset, `the field ${JSON.stringify(key?.value)} is given twice`);
    fields.set(key?.value, value && toData(value, text, problem));
  }
  return Object.fromEntries(fields);
}

function offsetOf(tree: Node, path: FieldPath): number {
  const node = findNodeAtLocation(
    tree,
    path.map((key) => (typeof key === "number" ? key : String(key))),
  );
  if (!node) return offsetOf(tree, path.slice(0, -1));
  return node.parent?.type === "property" ? node.parent.offset : node.offset;
}
