// Statements for many rows at once. They are written out, as the query builder makes a node for each value.
import { CompiledQuery, type QueryResult } from "kysely";
import type { Store, Tables } from "./tables.js";

/** `tail` is the SQL that follows the values, in which the stored row is `kept`. */
export function insertRows<Row, Column extends keyof Row & string>(
  { db, dialect }: Store,
  { table, columns, tail }: { table: keyof Tables; columns: readonly Column[]; tail: string },
  rows: Row[],
): Promise<QueryResult<Row>> {
  const placeholder = placeholders(dialect);
  const tuples = rows.map(() => `(${columns.map(placeholder)})`);
  const text = `insert into ${table} as kept (${columns}) values ${tuples} ${tail}`;
  return db.executeQuery<Row>(CompiledQuery.raw(text, valuesOf(rows, columns)));
}

export async function deleteRows<Row, Column extends keyof Row & string>(
  { db, dialect }: Store,
  { table, key }: { table: keyof Tables; key: readonly Column[] },
  rows: Row[],
): Promise<void> {
  const placeholder = placeholders(dialect);
  const each = rows.map(() => key.map((column) => `${column} = ${placeholder()}`).join(" and "));
  await db.executeQuery(
    CompiledQuery.raw(`delete from ${table} where ${each.join(" or ")}`, valuesOf(rows, key)),
  );
}

function placeholders(dialect: Store["dialect"]): () => string {
  let parameter = 0;
  return () => (dialect === "sqlite" ? "?" : `$${++parameter}`);
}

function valuesOf<Row>(rows: Row[], columns: readonly (keyof Row)[]): unknown[] {
  const values: unknown[] = [];
  for (const row of rows) for (const column of columns) values.push(row[column]);
  return values;
}
