/** A StringMatches pattern, or nothing when it has a bad escape. No regular expression, which could backtrack for ever. */
export function wildcardMatcher(pattern: string): ((text: string) => boolean) | undefined {
  const pieces: string[] = [];
  let piece = "";
  for (const [token] of pattern.matchAll(/\\[*\\]|./gs)) {
    if (token === "\\") return undefined;
    if (token === "*") pieces.push(piece);
    piece = token === "*" ? "" : piece + token.slice(-1);
  }
  const [first, ...middle] = pieces;
  const last = piece;
  if (first === undefined) return (text) => text === last;

  return (text) => {
    if (!text.startsWith(first)) return false;
    let at = first.length;
    for (const wanted of middle) {
      const found = text.indexOf(wanted, at);
      if (found < 0) return false;
      at = found + wanted.length;
    }
    return text.length - last.length >= at && text.endsWith(last);
  };
}
