import { type JsonObject, unescapeText } from "../../lines/json.js";

export interface Parsed {
  value: unknown;
  /** The offset after it, or at which it broke off. */
  end: number;
}

const MAX_DEPTH = 40;
const MAX_VALUES = 50_000;
const SEPARATORS = /[\s,]*/y;
const OPENING_QUOTE = /[ub]?(["'])/y;
const AFTER_STRING = /\s{0,200}(?:[,:}\]]|=>|$)/y;
const COLON = /\s*(?::|=>)/y;
const BARE_WORD = /[\w.+<>$@-]+/y;
const CONSTANTS = new Map<string, unknown>([
  ...["null", "None", "nil", "undefined"].map((word) => [word, null] as const),
  ...["true", "True"].map((word) => [word, true] as const),
  ...["false", "False"].map((word) => [word, false] as const),
]);

/**
 * The object or list that starts at `start`: JSON, or how Python, Ruby and Node.js print one. Of text that is
 * cut short or damaged, it gives what came before that.
 */
export function parseLoosely(text: string, start = 0): Parsed {
  const parser = new Parser(text, start);
  return { value: parser.value(0), end: parser.offset };
}

class Parser {
  offset: number;
  private readonly text: string;
  private isBroken = false;
  private values = 0;

  constructor(text: string, offset: number) {
    this.text = text;
    this.offset = offset;
  }

  value(depth: number): unknown {
    this.take(SEPARATORS);
    if (depth > MAX_DEPTH || ++this.values > MAX_VALUES) return this.breakOff();
    if (this.skip("{")) return this.object(depth + 1);
    if (this.skip("[")) return this.list(depth + 1);
    const quote = this.take(OPENING_QUOTE)?.[1];
    if (quote) return this.string(quote);
    const word = this.take(BARE_WORD)?.[0];
    if (word === undefined) return this.breakOff();
    if (CONSTANTS.has(word)) return CONSTANTS.get(word);
    return Number.isNaN(Number(word)) ? word : Number(word);
  }

  private object(depth: number): JsonObject {
    const object: JsonObject = Object.create(null);
    while (this.hasMore("}")) {
      const key = this.value(depth);
      if (typeof key === "object" || !this.take(COLON)) this.breakOff();
      else object[String(key)] = this.value(depth);
    }
    return object;
  }

  private list(depth: number): unknown[] {
    const list: unknown[] = [];
    while (this.hasMore("]")) list.push(this.value(depth));
    return list;
  }

  /** A paste may have lost its backslashes, so a quote closes a string only where the structure goes on. */
  private string(quote: string): string {
    const { text, offset: start } = this;
    let end = start;
    for (; end < text.length; end++) {
      if (text[end] === "\\") end++;
      else if (text[end] === quote) {
        AFTER_STRING.lastIndex = end + 1;
        if (AFTER_STRING.test(text)) break;
      }
    }
    this.offset = Math.min(end + 1, text.length);
    return unescapeText(text.slice(start, end));
  }

  private hasMore(closer: string): boolean {
    if (this.isBroken) return false;
    this.take(SEPARATORS);
    return !this.skip(closer);
  }

  private skip(character: string): boolean {
    const isThere = this.text[this.offset] === character;
    if (isThere) this.offset++;
    return isThere;
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.text);
    if (match) this.offset = token.lastIndex;
    return match;
  }

  private breakOff(): undefined {
    this.isBroken = true;
    return undefined;
  }
}
