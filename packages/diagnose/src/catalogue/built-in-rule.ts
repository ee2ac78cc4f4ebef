import type { EnvelopeFacts } from "@failform/runtime/failure-table";
import { type FailureName, failures } from "../failures/table.js";
import { anyOf, type Wordings } from "../patterns.js";
import type { CompiledRule, Rule } from "./rule.js";

type Entries = typeof failures.entries;
type LeftOpen<Name extends FailureName> = Pick<EnvelopeFacts<Entries[Name]>, "fault" | "retryable">;

/** A rule of the catalogue. Its fault, and whether a retry may help, come from the table of failures. */
export function rule<Name extends FailureName>(
  name: Name,
  fields: { match: Wordings; hint: string } & Pick<Rule, "code" | "message"> & LeftOpen<Name>,
): CompiledRule {
  return { name, ...fields, match: anyOf(fields.match), ...failures.fixed(name) };
}
