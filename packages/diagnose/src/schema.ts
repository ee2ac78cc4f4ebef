import { z } from "zod";
import { placeholdersIn, type Rule } from "./catalogue/rule.js";

const text = z.string().min(1);

const ruleSchema = z
  .strictObject({
    name: text.regex(/^[A-Z][A-Za-z\d]*$/, "must be UpperCamelCase, such as LicenseExpired"),
    match: text,
    code: z.union([text, z.number().transform(String)]).optional(),
    message: text.optional(),
    retryable: z.boolean().optional(),
    fault: z.enum(["user", "infrastructure", "internal"]).optional(),
    hint: text.optional(),
  })
  .superRefine(({ match, message = "" }, context) => {
    const refuse = (field: string, why: string): void =>
      context.addIssue({ code: "custom", path: [field], message: why });
    const problem = problemWith(match);
    if (problem) return refuse("match", problem);
    for (const group of placeholdersIn(message)) {
      if (!match.includes(`(?<${group}>`)) refuse("message", `match has no group named "${group}"`);
    }
  });

/**
 * A list of rules for `explain`, as read from a user's file.
 *
 * @example
 * explain(log, { rules: rulesSchema.parse(JSON.parse(json)) });
 */
export const rulesSchema: z.ZodType<Rule[]> = z.array(ruleSchema);

function problemWith(match: string): string | undefined {
  try {
    if (new RegExp(match).test("")) return "matches every line";
  } catch (error) {
    return `is not a regular expression: ${String(error).split(": ").at(-1)?.toLowerCase()}`;
  }
  // Such as (a+)+ and (\w+\s?)*, which take exponential time on a line that nearly matches.
  const isExplosive = /\((?:\?:|\?<\w+>)?(?:\\.|\[[^\]]*\]|[^\\()])[+*](?:(?:\\.|[^\\()])[?*])?\)[+*]/.test(
    match,
  );
  return isExplosive ? "repeats a repetition, which can take for ever on some lines" : undefined;
}
