import { type RawBuilder, type SqlBool, sql } from "kysely";
import { z } from "zod";
import { DIMENSIONS, FACET, sampleKey } from "../store/tables.js";

const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const text = z
  .string()
  .max(1000)
  .regex(/^[^\0]*$/, "must not hold a NUL");
/** A filter may be repeated, to mean any of its values. */
const anyOf = z.preprocess((value) => [value].flat(), z.array(text).max(50)).optional();

const isoTime = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);
const time = z
  .string()
  .transform((value) => {
    const [, amount, unit = ""] = /^(\d{1,5})([smhd])$/.exec(value) ?? [];
    if (amount) return Date.now() - Number(amount) * (UNITS[unit] ?? 0);
    // An unescaped + in a query arrives as a space.
    return Date.parse(isoTime.safeParse(value.replace(" ", "+")).data ?? "");
  })
  .refine(Number.isFinite, "give a time such as 2026-01-31T12:00:00Z, or an age such as 15m, 6h or 7d")
  .optional();

export const filterSchema = z.strictObject({
  source: anyOf,
  environment: anyOf,
  phase: anyOf,
  fault: anyOf,
  subject: anyOf,
  fingerprint: anyOf,
  since: time,
  until: time,
  q: text.optional(),
});

export type Filter = z.infer<typeof filterSchema>;

/** A filter, and what only a query for reports adds to one. */
export interface Selection extends Filter {
  id?: string[];
  /** Those of one millisecond, within a range of `seq`. */
  instant?: { time: number; after: number; upTo: number };
}

/** A cursor is the sort key of the last result, `TIME_TIEBREAK`, so that arrivals do not shift the pages. */
function paging(tiebreak: RegExp): {
  limit: z.ZodType<number>;
  cursor: z.ZodType<{ time: number; tiebreak: string } | undefined>;
} {
  return {
    limit: z.coerce.number().int().min(1).max(1000).default(50),
    cursor: z
      .string()
      .regex(new RegExp(`^-?\\d{1,15}_${tiebreak.source}$`), "must be the `next` of an earlier answer")
      .transform((cursor) => ({ time: Number.parseInt(cursor, 10), tiebreak: cursor.split("_")[1] ?? "" }))
      .optional(),
  };
}

export const reportsQuery = filterSchema.extend({ id: anyOf, ...paging(/\d{1,15}/) });
export const causesQuery = filterSchema.extend({
  status: z.enum(["open", "resolved"]).optional(),
  muted: z.stringbool().optional(),
  assignee: anyOf,
  ...paging(/\d+:\w+/),
});

export const changesQuery = filterSchema
  .pick({ source: true, environment: true, subject: true, since: true, until: true })
  .extend(paging(/\d{1,15}/));

export type CausesQuery = z.infer<typeof causesQuery>;

/** Whether the running totals cannot answer it. */
export function needsReports({ subject, since, until, q }: Filter): boolean {
  return [subject, since, until, q].some((part) => part !== undefined);
}

/** Whether it may leave out some of a cause's reports. */
export function isNarrowed(filter: Filter): boolean {
  return needsReports(filter) || DIMENSIONS.some((dimension) => filter[dimension]);
}

/** The filter as SQL, over the reports or, unless it `needsReports`, over the running totals. */
export function matching(filter: Selection): RawBuilder<SqlBool> {
  const conditions = [sql`1 = 1`];
  for (const column of [...FACET, "id"] as const) {
    const values = filter[column];
    if (values) conditions.push(sql`${sql.ref(column)} in (${sql.join(values)})`);
  }
  if (filter.subject) {
    // Unlike `like`, this minds case in both databases.
    const sampled = filter.subject.map(
      (subject) => sql`replace(samples, ${sampleKey(subject)}, '') != samples`,
    );
    conditions.push(sql`(subject in (${sql.join(filter.subject)}) or ${sql.join(sampled, sql` or `)})`);
  }
  const { instant, since, until } = filter;
  if (instant)
    conditions.push(sql`time = ${instant.time} and seq > ${instant.after} and seq <= ${instant.upTo}`);
  if (!instant && since !== undefined) conditions.push(sql`time >= ${since}`);
  if (!instant && until !== undefined) conditions.push(sql`time < ${until}`);
  // A service's problem details give a report's id as a URN, which is what gets pasted.
  for (const word of filter.q?.toLowerCase().replaceAll("urn:uuid:", "").match(/\S+/g) ?? []) {
    conditions.push(sql`words like ${`%${word.replace(/[%_!]/g, "!$&")}%`} escape '!'`);
  }
  return sql<SqlBool>`${sql.join(conditions, sql` and `)}`;
}
