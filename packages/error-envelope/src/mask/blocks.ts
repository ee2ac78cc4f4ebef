// Secrets that are known by the block that they stand in.
import { pattern } from "../text/pattern.js";
import { KEY } from "./names.js";
import type { Span } from "./span.js";

const IS_SECRET = /kind\\*"?: ?\\*"?Secret\b|stringData/;
// In each pattern, the last group is the block.
const INDENTED = pattern`((?:\n\k<indent> .*){1,500})`;
const SCALAR = new RegExp(pattern`^(?<indent> {0,40})[\w.-]{0,80}${KEY}: [|>][-+]?${INDENTED}`, "gim");
const YAML_DATA = new RegExp(pattern`^(?<indent> {0,40})(?:data|stringData):${INDENTED}`, "gm");
const JSON_DATA = /"(?:data|stringData)\\*": ?\{((?:"[^"\n]*"|[^"{}]){1,2000})/g;

const YAML_VALUE = /^( +(?:[\w.-]+: +|(?![\w.-]+:(?: |$))))(?![|>][-+]?$)\S.*/gm;
const JSON_VALUE = /(": ?\\{0,7}")(?:[^"\\]+|\\+[^"\\])+/g;

/** The values of a Kubernetes Secret, whatever their keys, and the lines below `password: |`. */
export function findBlocks(text: string): Span[] {
  const scalars = /: [|>]/.test(text) ? valuesIn(text, SCALAR, /^( +)\S.*/gm) : [];
  if (!IS_SECRET.test(text)) return scalars;
  return [...scalars, ...valuesIn(text, YAML_DATA, YAML_VALUE), ...valuesIn(text, JSON_DATA, JSON_VALUE)];
}

function valuesIn(text: string, blocks: RegExp, values: RegExp): Span[] {
  return [...text.matchAll(blocks)].flatMap((match) => {
    const block = match.at(-1) ?? "";
    const offset = match.index + match[0].length - block.length;
    return Array.from(block.matchAll(values), ({ 0: whole, 1: before = "", index }) => ({
      start: offset + index + before.length,
      end: offset + index + whole.length,
    }));
  });
}
