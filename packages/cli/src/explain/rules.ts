import { readDocuments } from "@failform/cli-kit/files";
import type { Rule } from "@failform/diagnose";
import { rulesSchema } from "@failform/diagnose/schema";
import { z } from "zod";

const fileSchema = z.strictObject({ version: z.literal(1).optional(), rules: rulesSchema });

/** The rules of all the files, in order. A file holds `rules:`, or just the list. */
export async function readRules(paths: string[]): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (const path of paths) {
    for (const document of await readDocuments(path)) {
      // The schema also takes a number there, which would make 42 of the code 0042.
      const source = document.withText((_, field) => field.at(-1) === "code");
      rules.push(
        ...(Array.isArray(source.value) ? source.parse(rulesSchema) : source.parse(fileSchema).rules),
      );
    }
  }
  return rules;
}
