import { CompiledQuery, type QueryResult } from "kysely";
import type { Store, Tables } from "./tables.js";

/**
 * Written out, as the query builder makes a node for each of a thousand values. `tail` is the SQL that
 * follows them, in which the stored row is `kept`.
 */
export function insertRows<Row, Column extends keyof Row & string>(
  { db, dialect }: Store,
  { table, columns, tail }: { table: keyof Tables; columns: readonly Column[]; tail: string },
  rows: Row[],
): Promise<QueryResult<Row>> {
  const values: unknown[] = [];
  for (const row of rows) for (const column of columns) values.push(row[column]);
  let parameter = 0;
  const placeholder = (): string => (dialect === "sqlite" ? "?" : `$${++parameter}`);
  const tuples = rows.map(() => `(${columns.map(placeholder)})`);
  return db.executeQuery<Row>(
    CompiledQuery.raw(`insert into ${table} as kept (${columns}) values ${tuples} ${tail}`, values),
  );
}
