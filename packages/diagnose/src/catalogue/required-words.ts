const ESCAPE = /\\(?:k<[^>]*>|[pPu]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|\d+|.)/;
const CLASS = /\[(?:\\.|[^\]\\])*\]/;
const NOT_LITERAL = new RegExp(`${ESCAPE.source}|${CLASS.source}`, "gs");
const INNERMOST_GROUP = /\([^()]*\)/;
const OPTIONAL = /.(?:[?*]|\{[\d,]+\})/gs;

/** For each alternative of a pattern, words in lower case that all its matches hold. They may be empty. */
export function requiredWords({ source, flags }: RegExp): string[] {
  // There, a class may hold others.
  if (flags.includes("v")) return [""];
  let outline = source.replace(NOT_LITERAL, ".");
  while (INNERMOST_GROUP.test(outline)) outline = outline.replace(INNERMOST_GROUP, ".");
  return outline.split("|").map((alternative) => {
    const runs = alternative.replace(OPTIONAL, ".").split(/[^\w :,'-]/);
    return runs.reduce((longest, run) => (run.length > longest.length ? run : longest)).toLowerCase();
  });
}
