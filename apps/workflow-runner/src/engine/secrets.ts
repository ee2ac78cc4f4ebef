import { Masker, secretsIn } from "@failform/error-envelope/text";
import { isObject, type Json } from "../data/json.js";
import { isPlain, wordsOf } from "./plain-credentials.js";

// Text is full of shorter ones, such as `admin` and `5432`.
const SHORTEST_UNDER_ANY_NAME = 6;

/** Credentials that one run has met. */
export class Secrets {
  private readonly known = new Set<string>();
  private readonly masker = new Masker();

  /** With `plain`, usernames, hosts and the like are left out. They gather there, to stay out under any name. */
  constructor(private readonly plain?: Set<string>) {}

  get values(): string[] {
    return [...this.known];
  }

  get size(): number {
    return this.known.size;
  }

  add(credentials: Json | undefined, names: string[] = []): void {
    if (Array.isArray(credentials)) for (const item of credentials) this.add(item, names);
    else if (isObject(credentials))
      for (const [key, field] of Object.entries(credentials)) this.add(field, [...names, key]);
    else this.addText(String(credentials ?? ""), names);
  }

  /** Adds what stands under one of these `fields`, anywhere in the data. */
  addFrom(data: Json, fields: ReadonlySet<string>): void {
    if (typeof data !== "object" || data === null) return;
    for (const [name, value] of Object.entries(data)) {
      if (fields.has(name)) this.add(value, [name]);
      else this.addFrom(value, fields);
    }
  }

  areIn(text: string): boolean {
    return this.masker.find(text).length > 0;
  }

  /** Masks these values and the named `fields`, but no patterns: the rest is data, and must stay whole. */
  mask(value: Json, fields?: ReadonlySet<string>): Json {
    if (this.size === 0 && !fields?.size) return value;
    if (Array.isArray(value)) return value.map((item) => this.mask(item, fields));
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, field]) => [
          this.maskText(name),
          fields?.has(name) ? "***" : this.mask(field, fields),
        ]),
      );
    const masked = this.maskText(String(value));
    return masked === String(value) ? value : masked;
  }

  maskText(text: string): string {
    return this.masker.mask(text);
  }

  private addText(text: string, names: string[]): void {
    if (this.known.has(text)) return;
    const name = names.at(-1) ?? "";
    if (this.plain && isPlain(wordsOf(names.join("_")), text)) this.plain.add(text);
    const whole = text.length < SHORTEST_UNDER_ANY_NAME || this.plain?.has(text) ? [] : [text];
    for (const secret of [...whole, ...secretsIn({ [name]: text, [wordsOf(name)]: text })]) {
      this.known.add(secret);
      this.masker.add(secret);
    }
  }
}
