// Words zod's issues for someone who is looking at a file, not at a schema.
import type { z } from "zod";

export interface Problem {
  path: PropertyKey[];
  message: string;
  hint?: string;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
  null: "an empty value",
};

/** An error map. It names a value's kind but never the value, which may be a secret. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const shape: unknown = Reflect.get(issue.inst ?? {}, "shape");
    return shape ? `the fields here are ${Object.keys(shape).join(", ")}` : "";
  }
  if (issue.input === undefined && issue.code !== "custom") return "is required";
  if (issue.code !== "invalid_type") return undefined;
  const kind = issue.input === null ? "null" : Array.isArray(issue.input) ? "array" : typeof issue.input;
  const advice =
    issue.expected === "string" && (kind === "number" || kind === "boolean") ? "; put it in quotes" : "";
  return `must be ${KINDS[issue.expected] ?? issue.expected}, not ${KINDS[kind] ?? kind}${advice}`;
}

/** The fields that would have been taken as text, by the schema or by one branch of a union. */
export function textWanted(issues: readonly z.core.$ZodIssue[], base: PropertyKey[] = []): PropertyKey[][] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path];
    if (issue.code === "invalid_union") return textWanted(issue.errors.flat(), path);
    return issue.code === "invalid_type" && issue.expected === "string" ? [path] : [];
  });
}

export function describeIssues(issues: readonly z.core.$ZodIssue[], base: PropertyKey[] = []): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...base, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: "is not a known field",
        hint: issue.message,
      }));
    }
    if (issue.code === "invalid_union" && issue.message === "Invalid input")
      return describeUnion(issue.errors, path);
    return [
      { path, message: issue.message.replace(/^(?:Invalid (?:input|option)|Too (?:big|small)): /, "") },
    ];
  });
}

function describeUnion(branches: z.core.$ZodIssue[][], path: PropertyKey[]): Problem[] {
  // A branch whose kind of value was right is the one that the writer meant.
  const isOtherKind = (issue: z.core.$ZodIssue): boolean =>
    issue.code === "invalid_type" && issue.path.length === 0;
  const [meant] = branches.filter((issues) => !issues.some(isOtherKind)).sort((a, b) => a.length - b.length);
  if (meant) return describeIssues(meant, path);
  const kinds = branches
    .flat()
    .flatMap((issue) => (issue.code === "invalid_type" ? [KINDS[issue.expected] ?? issue.expected] : []));
  return [
    {
      path,
      message: kinds.length > 0 ? `must be ${[...new Set(kinds)].join(" or ")}` : "is not a valid value",
    },
  ];
}
