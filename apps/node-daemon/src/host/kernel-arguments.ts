import type { Tree } from "./tree.js";

/** Splits on ASCII whitespace outside double quotes, which are kept. */
export function splitArguments(text: string): string[] {
  return text.match(/(?:"[^"]*"?|[^ \t\n\v\f\r"])+/g) ?? [];
}

export function bootedArguments(tree: Tree): string[] | undefined {
  const text = tree.text("/proc/cmdline");
  return text === undefined ? undefined : splitArguments(text.trimEnd());
}

/** The kernel drops the quotes, and boot loaders move them: GRUB passes `a="b c"` on as `"a=b c"`. */
export function hasArgument(list: readonly string[], argument: string): boolean {
  const bare = argument.replaceAll('"', "");
  return list.some((other) => other.replaceAll('"', "") === bare);
}
