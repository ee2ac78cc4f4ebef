import { resolve } from "node:path";
import { invalidConfig, type PemSource } from "../access.js";

/**
 * One mapping of a kubeconfig, whose fields are checked as they are read. Null and "" count as absent.
 * Not zod, which would add a quarter to the memory of a program that watches a cluster.
 */
export class Fields {
  private readonly values: Map<string, unknown>;

  constructor(
    value: unknown,
    /** How a message starts. A field's key is added to it. */
    private readonly prefix: string,
    /** What a relative path starts from. */
    private readonly folder: string,
  ) {
    this.values = new Map(Object.entries(value ?? {}));
  }

  keys(): string[] {
    return [...this.values.keys()];
  }

  raw(key: string): unknown {
    const value = this.values.get(key);
    return value === null || value === "" ? undefined : value;
  }

  text(key: string): string | undefined {
    const value = this.raw(key);
    if (value === undefined || typeof value === "string") return value;
    throw this.invalid(key, "must be text");
  }

  required(key: string): string {
    const value = this.text(key);
    if (value === undefined) throw this.invalid(key, "is missing");
    return value;
  }

  /** In YAML 1.1's spellings too, which are kubectl's. */
  flag(key: string): boolean {
    const word = String(this.raw(key) ?? false).toLowerCase();
    if (["true", "yes", "y", "on"].includes(word)) return true;
    if (["false", "no", "n", "off"].includes(word)) return false;
    throw this.invalid(key, "must be true or false");
  }

  path(key: string): string | undefined {
    const path = this.text(key);
    return path && resolve(this.folder, path);
  }

  pem(key: string): PemSource | undefined {
    const pem = { file: this.path(key), data: this.text(`${key}-data`) };
    return pem.file || pem.data ? pem : undefined;
  }

  mapping(key: string): Fields {
    const value = this.raw(key) ?? {};
    if (typeof value !== "object" || Array.isArray(value)) throw this.invalid(key, "must be a mapping");
    return new Fields(value, `${this.prefix}${key}.`, this.folder);
  }

  mappings(key: string): Fields[] {
    const items = this.list(key);
    return items.keys().map((index) => items.mapping(index));
  }

  texts(key: string): string[] {
    const items = this.list(key);
    return items.keys().map((index) => items.text(index) ?? "");
  }

  /** The same fields, under another name in messages. */
  calledBy(prefix: string): Fields {
    return new Fields(Object.fromEntries(this.values), prefix, this.folder);
  }

  invalid(key: string, fault: string): Error {
    return invalidConfig(`${this.prefix}${key} ${fault}`);
  }

  private list(key: string): Fields {
    const value = this.raw(key) ?? [];
    if (!Array.isArray(value)) throw this.invalid(key, "must be a list");
    return new Fields(value, `${this.prefix}${key}.`, this.folder);
  }
}
