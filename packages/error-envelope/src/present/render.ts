import type { Envelope } from "../envelope.js";
import { toEnvelope } from "../to-envelope.js";

/** How `render` lays a failure out. */
export interface RenderOptions {
  /** Uses a terminal's colours. Off by default. */
  color?: boolean;
  /** Wraps lines to this many columns. By default they are not wrapped. */
  width?: number;
  /** Also shows stacks. */
  verbose?: boolean;
}

// Select Graphic Rendition codes.
const STYLE = { plain: "", bold: "1", dim: "2", red: "1;31", yellow: "33", cyan: "36" };
// A guess is not called a cause.
const GUESS_LEADS: Partial<Record<string, string>> = { "root cause: ": "", "caused by: ": "" };

/**
 * A block for a terminal: each level's headline, with its facts, evidence and advice under it.
 *
 * @example
 * console.error(render(error, { color: process.stderr.isTTY, width: process.stderr.columns }));
 */
export function render(failure: Envelope | Error, options: RenderOptions = {}): string {
  const { color, width = Infinity, verbose = false } = options;
  const lines: string[] = [];

  function add(text: string | undefined, style: string, first: string, rest: string): void {
    let prefix = first;
    for (const line of text?.trimEnd().split("\n") ?? []) {
      for (const piece of wrap(line, Math.max(width - rest.length, 10))) {
        lines.push(color && style ? `${prefix}\x1b[${style}m${piece}\x1b[0m` : (prefix + piece).trimEnd());
        prefix = rest;
      }
    }
  }

  function addLevel(level: Envelope, lead: string, indent: string, style?: string): void {
    const inner = `${indent}  `;
    const shownLead = level.guessed ? `${GUESS_LEADS[lead] ?? lead}best guess: ` : lead;
    const name = level.name === "Error" && shownLead ? "" : `${level.name}: `;
    add(
      shownLead + name + level.message,
      style ?? (isRoot(level) ? STYLE.red : STYLE.bold),
      indent,
      `${inner}  `,
    );
    add(factsLine(level) || undefined, STYLE.dim, inner, inner);
    addExcerpt(level, inner);
    add(level.stack, STYLE.dim, indent, indent);
    add(level.hint && `hint: ${level.hint}`, STYLE.cyan, inner, `${inner}  `);
    for (const member of level.errors ?? []) addChain(member, "- ", inner, style);
    const possibleLead = level.guessed ? "next best: " : "possible root cause: ";
    if (level.possibleCause) addChain(level.possibleCause, possibleLead, inner, STYLE.yellow);
  }

  /** Its own line is marked, and all are numbered if that one's number is known. */
  function addExcerpt({ excerpt, excerptLine = 0, details }: Envelope, indent: string): void {
    const texts = excerpt?.trimEnd().split("\n") ?? [];
    const first = excerptLine ? Number(details?.line) - excerptLine + 1 : 0;
    const digits = first >= 1 ? `${first + texts.length - 1}`.length : 0;
    for (const [at, text] of texts.entries()) {
      const isOwn = at + 1 === excerptLine;
      const mark = excerptLine ? (isOwn ? "> " : "  ") : "";
      const gutter = mark + (digits ? `${first + at} `.padStart(digits + 1) : "");
      add(
        text,
        isOwn ? STYLE.bold : STYLE.plain,
        `${indent}${gutter}│ `,
        `${indent}${" ".repeat(gutter.length)}│ `,
      );
    }
  }

  function addChain(level: Envelope, lead: string, indent: string, style?: string): void {
    const { cause } = level;
    addLevel(level, lead, indent, style);
    const below = lead === "- " ? `${indent}  ` : indent;
    if (cause) addChain(cause, isRoot(cause) && !indent ? "root cause: " : "caused by: ", below, style);
    // After the whole chain, so that a failed cleanup never stands between a failure and its cause.
    for (const other of level.suppressed ?? []) addChain(other, "also failed: ", below, STYLE.yellow);
  }

  addChain(toEnvelope(failure, { stack: verbose, maxBytes: 2 ** 18 }), "", "");
  return lines.join("\n");
}

function isRoot(level: Envelope): boolean {
  return !level.cause && !level.errors;
}

function factsLine({ phase, code, fault, retryable, details, omitted }: Envelope): string {
  const cut = Object.entries(omitted ?? {}).map(([field, count]) => `${field} ${count}`);
  const retry = retryable === undefined ? undefined : retryable ? "may help" : "will not help";
  return [{ phase, code, fault, retry }, details ?? {}, { omitted: cut.join(", ") }]
    .flatMap((facts) => Object.entries(facts))
    .filter(([, value]) => (value ?? "") !== "")
    .map(([key, value]) => `${key}: ${value}`)
    .join(" · ");
}

function wrap(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  const columns = Math.floor(width);
  const pieces = line.match(new RegExp(`.{1,${columns}}(?: |$)|.{1,${columns}}`, "gsu")) ?? [];
  return pieces.map((piece) => piece.trimEnd());
}
