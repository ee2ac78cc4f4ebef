import { causesNamed, headOf, mergedInto, namesOf } from "../store/decisions.js";
import type { Store } from "../store/tables.js";
import type { Filter } from "./filter.js";

/** The filter, with every fingerprint that the reports of its causes are filed under. */
export async function withMembers<Query extends Filter>({ db }: Store, query: Query): Promise<Query> {
  if (!query.fingerprint) return query;
  const heads = (await causesNamed(db, query.fingerprint)).map(headOf);
  if (heads.length === 0) return query;
  return { ...query, fingerprint: [...new Set([...heads, ...namesOf(await mergedInto(db, heads))])] };
}
