import { groupBy } from "@failform/runtime/group-by";
import { type RawBuilder, sql } from "kysely";
import type { Period } from "../store/search-tables.js";
import type { Store } from "../store/tables.js";
import { holdsAll } from "./words.js";

/** A period in which a cause may have reports that match. */
export interface Lead extends Period {
  fingerprint: string;
}

const MAX_ENTRIES = 5000;
// More would cost more than the few entries that they rule out.
const MAX_TRIGRAMS = 16;

/** By cause, the entries that hold a word. Undefined if it is too short for the index, or in too many to help. */
export async function lookUp(store: Store, word: string): Promise<Map<string, Lead[]> | undefined> {
  const trigrams = trigramsOf(word);
  if (trigrams.length === 0) return undefined;
  const leads = await (store.dialect === "sqlite" ? inFts5(store, word, trigrams) : inPgTrgm(store, word));
  return leads && leads.length <= MAX_ENTRIES ? groupBy(leads, ({ fingerprint }) => fingerprint) : undefined;
}

async function inFts5({ db }: Store, word: string, trigrams: string[]): Promise<Lead[] | undefined> {
  const all = trigrams.map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(" ");
  // The limit is on those that are read, as senders wait meanwhile.
  const found = await sql<{ ids: string; count: number }>`
    select json_group_array(rowid) as ids, count(*) as count from (
      select rowid from inbox_search_trigrams(${all}) limit ${MAX_ENTRIES + 1}
    )`.execute(db);
  const [{ ids, count } = { ids: "[]", count: 0 }] = found.rows;
  if (count > MAX_ENTRIES) return undefined;
  const { rows } = await sql<Lead>`${holding(word)} and id in (select value from json_each(${ids}))`.execute(
    db,
  );
  return rows;
}

function inPgTrgm({ db }: Store, word: string): Promise<Lead[]> {
  return db.transaction().execute(async (tx) => {
    // The planner takes `like` to cost the same however long the text, and would read every entry.
    await sql`set local enable_seqscan = off; set local jit = off`.execute(tx);
    return (await sql<Lead>`${holding(word)} limit ${MAX_ENTRIES + 1}`.execute(tx)).rows;
  });
}

function holding(word: string): RawBuilder<unknown> {
  return sql`select fingerprint, since, until from inbox_search_entries where ${holdsAll([word])}`;
}

/** Spread evenly over a long word. */
function trigramsOf(word: string): string[] {
  const characters = [...word];
  const all = characters.slice(2).map((_, start) => characters.slice(start, start + 3).join(""));
  const stride = Math.ceil(all.length / MAX_TRIGRAMS);
  return all.filter((_, index) => index % stride === 0);
}
