// For building a long pattern from named parts. A part's own flags do not count: give them to the whole.

/** A pattern with other patterns inside it, each as one unit. */
export function pattern(text: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(text, ...parts.map(({ source }) => `(?:${source})`)));
}

export function anyOf(choices: RegExp[], flags?: string): RegExp {
  return new RegExp(choices.map(({ source }) => source).join("|"), flags);
}
