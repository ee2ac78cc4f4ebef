/** One pattern, or a table of them: a list of wordings, or wordings named for whose they are. */
export type Wordings = RegExp | RegExp[] | Record<string, RegExp>;

/** A pattern that matches wherever one of the wordings does, which is much faster than trying each. */
export function anyOf(wordings: Wordings): RegExp {
  if (wordings instanceof RegExp) return wordings;
  const parts = Object.values(wordings);
  return new RegExp(parts.map(({ source }) => source).join("|"), sharedFlags(parts));
}

/** A pattern with named parts in it, as in pattern`^${LEVEL}: `. Each part is a group, and gives its flags. */
export function pattern(template: TemplateStringsArray, ...wordings: Wordings[]): RegExp {
  const parts = wordings.map(anyOf);
  return new RegExp(String.raw(template, ...parts.map(({ source }) => `(?:${source})`)), sharedFlags(parts));
}

/** A part must mean in the whole what it means alone. */
function sharedFlags(parts: RegExp[]): string | undefined {
  if (new Set(parts.map(({ flags }) => flags)).size > 1)
    throw new TypeError(`these patterns differ in their flags: ${parts.join(" ")}`);
  return parts[0]?.flags;
}
