import { type Rule, useRules } from "@failform/diagnose";
import { rulesSchema } from "@failform/diagnose/schema";
import { z } from "zod";
import { readDocuments } from "../files/read.js";

const fileSchema = z.strictObject({ version: z.literal(1).optional(), rules: rulesSchema });

/** Puts the rules of all the files to use, in order. A file holds `rules:`, or just the list. */
export async function loadRules(paths: string[]): Promise<void> {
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
  useRules(rules);
}
