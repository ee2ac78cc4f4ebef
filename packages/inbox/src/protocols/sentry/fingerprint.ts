import { type Rule, recognise } from "@failform/diagnose";
import { type Envelope, fingerprint } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { textOf } from "../../ingest/json.js";
import { type SentryEvent, tagOf } from "./fields.js";

const VARIABLE = /^\{\{ ?([\w.-]{1,200}) ?\}\}$/;
const MAX_PART_LENGTH = 500;

/** The sender's own fingerprint as a key. In it, `{{ default }}` is the cause that the event would otherwise have. */
export function groupKeyOf(
  event: SentryEvent,
  data: Envelope,
  rules: readonly Rule[] | undefined,
): string | undefined {
  const parts = event.fingerprint;
  const variables = parts.map((part) => VARIABLE.exec(part)?.[1]);
  if (variables.every((name) => name === "default")) return undefined;
  const usual = variables.includes("default") ? fingerprint(recognise(data, { rules })) : undefined;
  const values = parts.map((part, index) => {
    const name = variables[index];
    if (!name) return part;
    // One that is not known must not put unrelated events together.
    return name === "default" ? usual : (valueOfVariable(name, event) ?? fingerprint(data));
  });
  return values.map((value = "") => shorten(value, MAX_PART_LENGTH)).join(" / ");
}

function valueOfVariable(variable: string, event: SentryEvent): string | undefined {
  if (variable.startsWith("tags.")) return tagOf(event, variable.slice("tags.".length)) ?? "";
  if (variable === "transaction") return event.transaction.name ?? "";
  if (variable === "level" || variable === "logger") return event[variable] ?? "";
  const property = /^(?:error\.)?(type|value)$/.exec(variable)?.[1];
  return property && textOf(event.exceptions.at(-1)?.[property]);
}
