import { InputError, parseDuration } from "@failform/cli-kit";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";

/** The flags that choose among a cause's reports. No variable stands in for one. */
export type Filters = {
  source?: string[];
  environment?: string[];
  phase?: string[];
  fault?: string[];
  subject?: string[];
  since?: string;
  until?: string;
  search?: string;
};

const LISTS = ["source", "environment", "phase", "fault", "subject", "assignee"] as const;

/** The filters as the inbox's query. */
export function queryOf(filters: Filters & { assignee?: string[] }): URLSearchParams {
  const query = new URLSearchParams();
  for (const name of LISTS) for (const value of filters[name] ?? []) query.append(name, filled(name, value));
  for (const name of ["since", "until"] as const) {
    const time = filters[name];
    if (time !== undefined) query.set(name, timeOf(filled(name, time)));
  }
  if (filters.search !== undefined) query.set("q", filled("search", filters.search));
  return query;
}

/** The inbox ignores an empty filter, so an unset shell variable would show everything. */
function filled(flag: string, value: string): string {
  if (value.trim() === "") throw InputError.usage(`--${flag} is empty`);
  return value;
}

/** An age becomes a time: the inbox takes fewer forms of one, and would move it from one page to the next. */
function timeOf(text: string): string {
  return ignoringErrors(() => new Date(Date.now() - parseDuration(text)).toISOString()) ?? text;
}
