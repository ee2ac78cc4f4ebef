import type { Clue, Facts } from "./clue.js";

/** The named groups of some wordings. Of several values for one name, the earliest clue's and wording's is kept. */
export function namedIn(clues: Clue[], wordings: RegExp[]): Facts {
  const facts: Facts = {};
  for (const { text } of clues) {
    // JSON inside a message keeps the backslashes before its quotes.
    const plain = text.replace(/\\{1,7}(?=["'])/g, "");
    for (const wording of wordings)
      for (const [key, value] of Object.entries(wording.exec(plain)?.groups ?? {}))
        if (value) facts[key] ??= value;
  }
  return facts;
}
