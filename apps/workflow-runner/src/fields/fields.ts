import type { FieldPath } from "@failform/cli-kit/field-name";
import { describe, fieldOf, isObject, type Json, type JsonObject } from "../data/json.js";
import { ARRAY, type Kind, OBJECT } from "./kinds.js";
import { suggest } from "./suggest.js";

export interface Problem {
  path: FieldPath;
  message: string;
  hint?: string;
  /** AWS rejects it but Floe runs it, so it does not stop a run. */
  tolerable?: boolean;
}

export function isTolerable({ tolerable }: Problem): boolean {
  return tolerable === true;
}

/** One object of a definition or of parameters. It notes every problem and reads on, and knows what nobody read. */
export class Fields {
  private readonly known = new Set(["Comment"]);

  constructor(
    readonly value: JsonObject,
    readonly path: FieldPath = [],
    readonly problems: Problem[] = [],
  ) {}

  raw(name: string): Json | undefined {
    this.known.add(name);
    return fieldOf(this.value, name);
  }

  has(name: string): boolean {
    return this.raw(name) !== undefined;
  }

  optional<T>(name: string, kind: Kind<T>): T | undefined {
    const value = this.raw(name);
    if (value === undefined) return undefined;
    const read = kind.read(value);
    if (read === undefined) this.reject([name], `must be ${kind.expected}, not ${describe(value)}`);
    return read;
  }

  required<T>(name: string, kind: Kind<T>): T | undefined {
    if (!this.has(name)) this.reject([name], "is required");
    return this.optional(name, kind);
  }

  /** Loads an object, if it is there. */
  object<T>(name: string, load: (fields: Fields) => T): T | undefined {
    const value = this.optional(name, OBJECT);
    return value && this.within([name], value, load);
  }

  /** Loads each object of an array, if it is there. */
  objects<T>(name: string, load: (fields: Fields, isLast: boolean) => T): T[] {
    const items = this.optional(name, ARRAY) ?? [];
    return items.flatMap((item, index) => {
      if (isObject(item))
        return [this.within([name, index], item, (fields) => load(fields, index === items.length - 1))];
      this.reject([name, index], `must be an object, not ${describe(item)}`);
      return [];
    });
  }

  /** The same for an array that must have something in it. */
  someObjects<T>(name: string, load: (fields: Fields) => T): T[] {
    const value = this.raw(name);
    if (value === undefined) this.reject([name], "is required");
    else if (Array.isArray(value) && value.length === 0) this.reject([name], "must not be empty");
    return this.objects(name, load);
  }

  /** The first of several fields that exclude each other. */
  oneOf(...names: string[]): string | undefined {
    const [first, ...others] = names.filter((name) => this.has(name));
    for (const other of others) this.reject([other], `cannot be given together with ${first}`);
    return first;
  }

  reject(below: FieldPath, message: string, hint?: string): void {
    this.problems.push({ path: [...this.path, ...below], message, hint });
  }

  warn(below: FieldPath, message: string, hint?: string): void {
    this.problems.push({ path: [...this.path, ...below], message, hint, tolerable: true });
  }

  /** For an object whose other fields cannot be checked. */
  ignoreRest(): void {
    for (const name of Object.keys(this.value)) this.known.add(name);
  }

  unread(): string[] {
    return Object.keys(this.value).filter((name) => !this.known.has(name));
  }

  /** Loads an object that stands below this one, and then warns of the fields that were left. */
  within<T>(below: FieldPath, value: JsonObject, load: (fields: Fields) => T): T {
    const fields = new Fields(value, [...this.path, ...below], this.problems);
    const loaded = load(fields);
    for (const name of fields.unread()) {
      const absent = [...fields.known].filter((known) => !Object.hasOwn(value, known));
      fields.warn([name], "is not a known field here", suggest(name, absent));
    }
    return loaded;
  }
}
