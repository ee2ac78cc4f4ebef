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

/** A copy of the tree with each literal replaced. What aliases shared is apart in the copy. */
export function mapLiterals(
  tree: unknown,
  replace: (literal: Literal, path: FieldPath) => unknown,
  path: FieldPath = [],
): unknown {
  if (tree instanceof Literal) return replace(tree, path);
  if (Array.isArray(tree)) return tree.map((item, index) => mapLiterals(item, replace, [...path, index]));
  if (!tree || Object.getPrototypeOf(tree) !== Object.prototype) return tree;
  return Object.fromEntries(
    Object.entries(tree).map(([key, field]) => [key, mapLiterals(field, replace, [...path, key])]),
  );
}
