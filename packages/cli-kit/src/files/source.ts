import type { z } from "zod";
import { InputError } from "../input-error.js";
import { type FieldPath, fieldName } from "./field-name.js";
import { describeIssues, wordIssue } from "./issues.js";

export interface Position {
  line: number;
  column: number;
}

export const MAX_NESTING = 200;
const MAX_PROBLEMS = 50;

/** One document of a user's file, which still knows where each of its fields stands. */
export class Source {
  constructor(
    readonly file: string,
    readonly value: unknown,
    /** Where the field stands, or else the nearest field around it that exists. */
    readonly locate: (path: FieldPath) => Position,
  ) {}

  /** The value as the schema reads it. Throws an `InputError` that lists every problem. */
  parse<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.value, { error: wordIssue });
    if (result.success) return result.data;
    const issues = describeIssues(result.error.issues);
    const errors = issues
      .slice(0, MAX_PROBLEMS)
      .map(({ path, message, hint }) => this.problem(path, message, hint));
    if (errors.length === 1) throw errors[0];
    throw new InputError(`${this.file} has ${issues.length} problems`, {
      errors,
      details: { file: this.file },
    });
  }

  /** `file:line:column: field: message`, for a check that a schema cannot make. */
  problem(path: FieldPath, message: string, hint?: string): InputError {
    const field = fieldName(path);
    return problemAt(this.file, this.locate(path), field ? `${field}: ${message}` : message, { field, hint });
  }

  /** A part of this document, such as one item of a list, as a document of its own. */
  at(...path: FieldPath): Source {
    const value = path.reduce<unknown>((parent, key) => Reflect.get(Object(parent), key), this.value);
    return new Source(this.file, value, (rest) => this.locate([...path, ...rest]));
  }
}

export function problemAt(
  file: string,
  { line, column }: Position,
  message: string,
  { field, hint }: { field?: string; hint?: string } = {},
): InputError {
  const details = { file, line, column, field: field || undefined };
  return new InputError(`${file}:${line}:${column}: ${message}`, { hint, details });
}

/** Turns offsets into positions. The lines are found once, as a large file may have thousands of problems. */
export function positionsIn(text: string): (offset: number) => Position {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}
