/** A line of a paste, before it is read. */
export interface Row {
  text: string;
  /** Its number in the input, from 1. */
  number: number;
}

/** Joins each row to the one above it, with what `glueAt` gives for the upper one's index. */
export function joinRows(rows: Row[], glueAt: (index: number) => string | undefined): Row[] {
  const joined: Row[] = [];
  for (const [index, row] of rows.entries()) {
    const glue = index > 0 ? glueAt(index - 1) : undefined;
    const above = glue === undefined ? undefined : joined.pop();
    joined.push(above ? { ...above, text: above.text + glue + row.text } : row);
  }
  return joined;
}
