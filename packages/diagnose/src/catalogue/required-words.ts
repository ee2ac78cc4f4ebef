const ESCAPE = /\\(?:k<[^>]*>|[pPu]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|\d+|.)/;
const CLASS = /\[(?:\\.|[^\]\\])*\]/;
const NOT_LITERAL = new RegExp(`${ESCAPE.source}|${CLASS.source}|[^ -~]`, "gs");
const INNERMOST_GROUP = /\((\?:|\?<\w+>)?([^()]*)\)/g;
const OPTIONAL = /.(?:[?*]|\{[\d,]+\})/gs;
// In an outline, each group that has been read is one character from here up.
const FIRST_GROUP = 0x100;
const RUN_OR_GROUP = /[\w :,'-]+|[^ -~]/g;

/** Words in lower case, one of which every match of a pattern holds. They may be empty. */
export function requiredWords({ source, flags }: RegExp): string[] {
  // There, a class may hold others.
  if (flags.includes("v")) return [""];
  const groups: string[][] = [];
  const readGroup = (_: string, opening: string | undefined, body: string): string => {
    const isLookaround = !opening && body.startsWith("?");
    groups.push(isLookaround ? [""] : wordsOf(body, groups));
    return String.fromCharCode(FIRST_GROUP + groups.length - 1);
  };
  let outline = source.replace(NOT_LITERAL, ".");
  for (let read = -1; read < groups.length; ) {
    read = groups.length;
    outline = outline.replace(INNERMOST_GROUP, readGroup);
  }
  return wordsOf(outline, groups);
}

/** Each alternative gives one of its literal runs or groups: that whose shortest word is the longest. */
function wordsOf(outline: string, groups: string[][]): string[] {
  return outline
    .split("|")
    .flatMap((alternative) =>
      (alternative.replace(OPTIONAL, ".").match(RUN_OR_GROUP) ?? [])
        .map((part) => groups[part.charCodeAt(0) - FIRST_GROUP] ?? [part.toLowerCase()])
        .reduce((best, words) => (shortest(words) > shortest(best) ? words : best), [""]),
    );
}

function shortest(words: string[]): number {
  return words.reduce((least, { length }) => Math.min(least, length), Number.POSITIVE_INFINITY);
}
