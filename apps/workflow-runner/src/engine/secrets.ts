import { isObject, type Json } from "../data/json.js";

// As in the envelope: masking a shorter value would wreck ordinary text.
const SHORTEST = 6;

/** Every value that has been a credential in one run. */
export class Secrets {
  /** Longest first, as one may hold another. */
  values: string[] = [];

  add(credentials: Json | undefined): void {
    if (typeof credentials === "object" && credentials !== null) {
      for (const value of Object.values(credentials)) this.add(value);
      return;
    }
    const text = String(credentials ?? "");
    if (text.length < SHORTEST || this.values.includes(text)) return;
    this.values = [...new Set([...this.values, text, ...inUrls(text)])].sort((a, b) => b.length - a.length);
  }

  areIn(text: string): boolean {
    return this.values.some((secret) => text.includes(secret) || text.includes(escaped(secret)));
  }

  /** Masks these values and the named `fields`, but no patterns: the rest is data, and must stay whole. */
  mask(value: Json, fields?: ReadonlySet<string>): Json {
    if (this.values.length === 0 && !fields?.size) return value;
    if (Array.isArray(value)) return value.map((item) => this.mask(item, fields));
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, field]) => [
          this.maskText(name),
          fields?.has(name) ? "***" : this.mask(field, fields),
        ]),
      );
    return this.areIn(String(value)) ? this.maskText(String(value)) : value;
  }

  maskText(text: string): string {
    return this.values.reduce(
      (rest, secret) => rest.replaceAll(secret, "***").replaceAll(escaped(secret), "***"),
      text,
    );
  }
}

function escaped(secret: string): string {
  return JSON.stringify(secret).slice(1, -1);
}

/** As `floe://http` writes it into a query, a path or a query given as text. A server's answer may repeat it. */
function inUrls(secret: string): string[] {
  const url = Object.assign(new URL("http://host"), { pathname: `/-${secret}`, search: `?${secret}` });
  const form = new URLSearchParams({ "": secret }).toString();
  return [form.slice(1), url.pathname.slice(2), url.search.slice(1)].filter(
    // Parsing a URL also drops things, and what is left of a secret may be ordinary text.
    (text) => text.length >= secret.length,
  );
}
