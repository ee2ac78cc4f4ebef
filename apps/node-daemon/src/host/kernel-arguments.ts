import type { Tree } from "./tree.js";

/** Splits on ASCII whitespace outside double quotes, which are kept. */
export function splitArguments(text: string): string[] {
  return text.match(/(?:"[^"]*"?|[^ \t\n\v\f\r"])+/g) ?? [];
}

export function bootedArguments(tree: Tree): string[] | undefined {
  const text = tree.text("/proc/cmdline");
  return text === undefined ? undefined : splitArguments(text.trimEnd());
}

/** Leaves out what OSTree and the boot loader add at each boot. */
export function lastingArguments(list: readonly string[]): string[] {
  return list.filter((one) => !/^(?:ostree|BOOT_IMAGE|initrd)=/.test(one));
}

/** The kernel drops the quotes, and boot loaders move them: GRUB passes `a="b c"` on as `"a=b c"`. */
export function unquoted(argument: string): string {
  return argument.replaceAll('"', "");
}

export function hasArgument(list: readonly string[], argument: string): boolean {
  return list.some((other) => unquoted(other) === unquoted(argument));
}

/** Each of `others` takes away one occurrence, the first. */
export function subtract(list: readonly string[], others: readonly string[]): string[] {
  const left = [...list];
  for (const other of others) {
    const index = left.findIndex((one) => unquoted(one) === unquoted(other));
    if (index >= 0) left.splice(index, 1);
  }
  return left;
}

/** For each argument, the huge page size that it counts pages of; undefined for any but `hugepages=`. */
export function pageSizesOf(list: readonly string[]): (string | undefined)[] {
  let size = "";
  return list.map(unquoted).map((one) => {
    size = pageSizeSetBy(one) ?? size;
    return one.startsWith("hugepages=") ? size : undefined;
  });
}

export function pageSizeSetBy(argument: string): string | undefined {
  return /^(?:default_)?hugepagesz=(.*)/.exec(unquoted(argument))?.[1];
}

/** Whether all of `wanted` is in `booted`, in order. Others may stand between, unless they change its meaning. */
export function isInOrder(booted: readonly string[], wanted: readonly string[]): boolean {
  const [bootedSizes, wantedSizes] = [pageSizesOf(booted), pageSizesOf(wanted)];
  let found = 0;
  for (const [index, one] of booted.entries()) {
    const [next, size] = [wanted[found], wantedSizes[found]];
    if (next !== undefined && unquoted(one) === unquoted(next) && (!size || size === bootedSizes[index]))
      found++;
  }
  // The kernel takes the first count for a page size, and ignores any other.
  const counts = wantedSizes.flatMap(
    (size) => (size !== undefined && booted[bootedSizes.indexOf(size)]) || [],
  );
  return found === wanted.length && counts.every((count) => hasArgument(wanted, count));
}
