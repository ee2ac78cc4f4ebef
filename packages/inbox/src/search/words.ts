// What a search looks for, and what it looks through.
import type { Envelope } from "@failform/error-envelope";
import { type RawBuilder, type SqlBool, sql } from "kysely";

/** The text of a report that can be found, in lower case. `subjects` are its own and its samples. */
export function searchableText(report: Record<string, unknown>, subjects: string[], data: Envelope): string {
  const { id, source, environment = "", instance = "", traceparent = "" } = report;
  const origin = `${id}\n${source}\n${environment}\n${subjects.join("\n")}\n${instance}\n${traceparent}`;
  return (origin + textOf(data)).toLowerCase();
}

export function wordsIn(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}

export function wordsAskedFor(q = ""): string[] {
  // A service's problem details give a report's id as a URN, which is what gets pasted.
  return [...new Set(wordsIn(q.toLowerCase().replaceAll("urn:uuid:", "")))];
}

/** Whether the column `words` holds each of these, be it within a longer one. */
export function holdsAll(words: string[]): RawBuilder<SqlBool> {
  const each = words.map((word) => sql`words like ${`%${word.replace(/[%_!]/g, "!$&")}%`} escape '!'`);
  return sql<SqlBool>`(${sql.join([sql`1 = 1`, ...each], sql` and `)})`;
}

function textOf(level: Envelope): string {
  const { name, message, code = "", excerpt = "", hint = "", details } = level;
  const { cause, possibleCause, errors, suppressed } = level;
  let text = `\n${name}\n${message}\n${code}\n${excerpt}\n${hint}`;
  if (details) text += `\n${Object.values(details).join("\n")}`;
  if (cause) text += textOf(cause);
  if (possibleCause) text += textOf(possibleCause);
  return text + (errors?.map(textOf).join("") ?? "") + (suppressed?.map(textOf).join("") ?? "");
}
