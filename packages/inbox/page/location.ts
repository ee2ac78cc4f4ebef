// What the page shows is all in the query string, so any view can be bookmarked or pasted into a chat.
import { useEffect, useState } from "preact/hooks";

const SINGLE = [
  "view",
  "cause",
  "report",
  "from",
  "status",
  "muted",
  "sort",
  "q",
  "since",
  "until",
  "cursor",
] as const;
/** These may be repeated, to mean any of their values. */
export const REPEATED = ["source", "environment", "phase", "fault", "subject", "assignee"] as const;

export type Repeated = (typeof REPEATED)[number];
export type Query = Partial<Record<(typeof SINGLE)[number], string> & Record<Repeated, string[]>>;

/** What narrows reports, and so every view. */
export const FILTERS: (keyof Query)[] = [
  "q",
  "source",
  "environment",
  "phase",
  "fault",
  "subject",
  "since",
  "until",
];

export function useQuery(): Query {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const update = (): void => setSearch(location.search);
    addEventListener("popstate", update);
    update();
    return () => removeEventListener("popstate", update);
  }, []);
  return parseQuery(search);
}

export function parseQuery(search: string): Query {
  const parameters = new URLSearchParams(search);
  const query: Query = {};
  for (const given of new Set(parameters.keys())) {
    const values = [...new Set(parameters.getAll(given))].filter(Boolean);
    if (values.length === 0) continue;
    const repeated = REPEATED.find((name) => name === given);
    const single = SINGLE.find((name) => name === given);
    if (repeated) query[repeated] = values;
    if (single) query[single] = single === "q" ? values.join(" ") : values.at(-1);
  }
  return query;
}

export function pick(query: Query, names: (keyof Query)[]): Query {
  return Object.fromEntries(names.flatMap((name) => (query[name] ? [[name, query[name]]] : [])));
}

/** An empty text is left out, unless it is in a list: there it names the reports that have no environment. */
export function linkTo(query: Record<string, string | string[] | undefined>, path = "./"): string {
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query))
    for (const value of values ? [values].flat() : []) search.append(name, value);
  return String(search) ? `${path}?${search}` : path;
}

export function useTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} · Failform` : "Failform inbox";
  }, [title]);
}
