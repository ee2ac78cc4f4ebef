import { type SelectQueryBuilder, sql } from "kysely";

export interface Range {
  limit: number;
  offset: number;
}

export interface Page<Item> {
  count: number;
  results: Item[];
}

/** One page of an ordered query. It counts rows, so it is for tables that stay small. */
export async function pageOf<Tables, Table extends keyof Tables, Row, Item>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  { limit, offset }: Range,
  read: (row: NoInfer<Row>) => Item,
): Promise<Page<Item>> {
  const total = query.clearSelect().clearOrderBy().select(sql`count(*)`.as("count"));
  const { count } = await total.$castTo<{ count: number }>().executeTakeFirstOrThrow();
  const rows = await query.limit(limit).offset(offset).execute();
  return { count, results: rows.map(read) };
}
