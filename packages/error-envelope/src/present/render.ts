import type { Envelope } from "../envelope.js";
import { toEnvelope } from "../to-envelope.js";

export interface RenderOptions {
  color?: boolean;
  /** Wraps lines to this many columns. By default they are not wrapped. */
  width?: number;
  /** Also shows stacks. */
  verbose?: boolean;
}

// Select Graphic Rendition codes.
const [PLAIN, BOLD, DIM, RED, YELLOW, CYAN] = ["", "1", "2", "1;31", "33", "36"];

/** A block for a terminal: each level's headline, with its facts, evidence and advice under it. */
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
    const name = level.name === "Error" && lead ? "" : `${level.name}: `;
    add(lead + name + level.message, style ?? (isRoot(level) ? RED : BOLD), indent, `${inner}  `);
    add(factsOf(level) || undefined, DIM, inner, inner);
    add(level.excerpt, PLAIN, `${inner}│ `, `${inner}│ `);
    add(level.stack, DIM, indent, indent);
    add(level.hint && `hint: ${level.hint}`, CYAN, inner, `${inner}  `);
    for (const member of level.errors ?? []) addChain(member, "- ", inner, style);
    if (level.possibleCause) addChain(level.possibleCause, "possible root cause: ", inner, YELLOW);
  }

  function addChain(level: Envelope, lead: string, indent: string, style?: string): void {
    const { cause } = level;
    addLevel(level, lead, indent, style);
    const below = lead === "- " ? `${indent}  ` : indent;
    if (cause) addChain(cause, isRoot(cause) && !indent ? "root cause: " : "caused by: ", below, style);
    // After the whole chain, so that a failed cleanup never stands between a failure and its cause.
    for (const other of level.suppressed ?? []) addChain(other, "also failed: ", below, YELLOW);
  }

  addChain(toEnvelope(failure, { stack: verbose, maxBytes: 2 ** 18 }), "", "");
  return lines.join("\n");
}

function isRoot(level: Envelope): boolean {
  return !level.cause && !level.errors;
}

function factsOf({ phase, code, fault, retryable, details, omitted }: Envelope): string {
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
