// Text that is not ours goes only into code, where GitHub makes no link, mention, emoji or formula of it.

import { render } from "@failform/error-envelope";
import { firstFew, oneLine } from "@failform/runtime/words";
import { byOutcome, type Case, type Cause } from "./cases.js";

// The first that fits is written.
const LAYOUTS = [
  { causes: 50, details: 10, names: 500, others: 20 },
  { causes: 3, details: 0, names: 3, others: 3 },
];

/** Markdown for GitHub's job summary, or nothing if even the shortest takes more than `maxBytes`. */
export function summaryOf(
  suite: string,
  cases: Case[],
  causes: Cause[],
  maxBytes: number,
): string | undefined {
  const outcomes = byOutcome(cases);
  const counts = Object.entries(outcomes).flatMap(([word, { length }]) =>
    length ? `${length} ${word}` : [],
  );
  const skipped = outcomes.skipped.map(({ name, skipped = "" }) => `- ${code(name)}: ${code(skipped)}`);
  const passed = outcomes.passed.map(({ name }) => code(name));

  return LAYOUTS.map((most) => {
    const blocks = [
      `### ${code(suite)}: ${counts.join(", ") || "nothing to do"}`,
      ...causes
        .slice(0, most.causes)
        .flatMap(({ title, hint, names, error }, index) => [
          `#### ${code(title)}`,
          hint && `**Hint:** ${code(hint)}`,
          `**Failed:** ${firstFew(names.map(code), most.names)}`,
          index < most.details && folded(render(error)),
        ]),
      causes.length > most.causes && `**Causes not shown:** ${causes.length - most.causes}`,
      skipped.length > 0 && `**Skipped:**\n\n${skipped.slice(0, most.others).join("\n")}`,
      skipped.length > most.others && `and ${skipped.length - most.others} more`,
      passed.length > 0 && `**Passed:** ${firstFew(passed, most.others)}`,
    ];
    // What the step wrote before may have left a line or a paragraph open.
    return `\n\n${blocks.filter(Boolean).join("\n\n")}\n\n`;
  }).find((markdown) => Buffer.byteLength(markdown) <= maxBytes);
}

function code(text: string): string {
  const line = oneLine(text, 500);
  const runs = new Set(line.match(/`+/g));
  // The shortest that will do, as parsers give up on a very long one.
  let ticks = "`";
  while (runs.has(ticks)) ticks += "`";
  return `${ticks} ${line} ${ticks}`;
}

/** Indented, since no text can end that as it can a fence. */
function folded(text: string): string {
  const block = `    ${text.replaceAll("\n", "\n    ")}`;
  return `<details><summary>The whole failure</summary>\n\n${block}\n\n</details>`;
}
