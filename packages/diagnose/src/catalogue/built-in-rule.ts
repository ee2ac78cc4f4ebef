import type { EnvelopeFacts } from "@failform/runtime/failure-table";
import { type FailureName, failures } from "../failures/table.js";
import { anyOf, type Wordings } from "../patterns.js";
import { type CompiledRule, placeholdersIn } from "./rule.js";

type Entries = typeof failures.entries;
type LeftOpen<Name extends FailureName> = Pick<EnvelopeFacts<Entries[Name]>, "fault" | "retryable">;

interface Fields
  extends Pick<
    CompiledRule,
    "code" | "message" | "culprit" | "server" | "read" | "onlyWith" | "quotes" | "isOftenIncidental"
  > {
  match: Wordings;
  unless?: Wordings;
  names?: Wordings;
  hint: string;
}

/**
 * A rule of the catalogue. Its fault, and whether a retry may help, come from the table of failures. Its culprit is
 * by default what its message names, or else what `names` finds.
 */
export function rule<Name extends FailureName>(name: Name, fields: Fields & LeftOpen<Name>): CompiledRule {
  const keys = fields.names ? ["name"] : placeholdersIn(fields.message);
  return {
    name,
    culprit: keys.map((key) => `{${key}}`).join(" ") || undefined,
    ...fields,
    match: anyOf(fields.match),
    unless: fields.unless && anyOf(fields.unless),
    names: fields.names && anyOf(fields.names),
    ...failures.fixed(name),
  };
}
