import { causesNamed, headOf, membersOf } from "../store/members.js";
import type { Store } from "../store/tables.js";
import type { Filter } from "./filter.js";

/** The filter, with every fingerprint that the reports of its causes are filed under. */
export async function withMembers<Query extends Filter>({ db }: Store, query: Query): Promise<Query> {
  if (!query.fingerprint) return query;
  const heads = new Set((await causesNamed(db, query.fingerprint)).map(headOf));
  return heads.size === 0 ? query : { ...query, fingerprint: await membersOf(db, [...heads]) };
}
