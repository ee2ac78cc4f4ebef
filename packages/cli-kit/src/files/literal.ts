import type { FieldPath } from "./field-name.js";

/** A number or a flag without quotes. Only whoever reads the field knows whether `22.10` or `no` is text. */
export class Literal {
  constructor(
    readonly value: number | boolean,
    /** As it was typed. */
    readonly text: string,
    readonly format: "json" | "yaml",
  ) {}

  /** Whether its value would be written in another way, as `22.10` is written `22.1`. */
  get isRespelled(): boolean {
    return String(this.value) !== this.text;
  }
}

/**
 * A copy of the tree with each literal replaced. What aliases shared is apart in the copy.
 * One `path` serves the whole walk, so `replace` must copy it to keep it.
 */
export function mapLiterals(tree: unknown, replace: (literal: Literal, path: FieldPath) => unknown): unknown {
  const path: PropertyKey[] = [];
  const copyField = (field: unknown, key: PropertyKey): unknown => {
    path.push(key);
    const copied = copy(field);
    path.pop();
    return copied;
  };
  const copy = (node: unknown): unknown => {
    if (node instanceof Literal) return replace(node, path);
    if (Array.isArray(node)) return node.map(copyField);
    if (!node || Object.getPrototypeOf(node) !== Object.prototype) return node;
    return Object.fromEntries(Object.entries(node).map(([key, field]) => [key, copyField(field, key)]));
  };
  return copy(tree);
}
