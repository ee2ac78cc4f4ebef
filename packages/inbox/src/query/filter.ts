import { durationMs } from "@failform/runtime/duration";
import { type RawBuilder, type SqlBool, sql } from "kysely";
import { z } from "zod";
import { holdsAll, wordsAskedFor } from "../search/words.js";
import { DIMENSIONS, FACET, sampleKey } from "../store/tables.js";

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
    if (/^\d{1,5}[smhd]$/.test(value)) return Date.now() - Number(durationMs(value));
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

const NOT_A_CURSOR = "must be the `next` of an earlier answer";
const limit = z.coerce.number().int().min(1).max(1000).default(50);

/** A cursor is the sort key of the last result, `TIME_SEQ`, so that arrivals do not shift the pages. */
const cursor = z
  .string()
  .regex(/^-?\d{1,15}_\d{1,15}$/, NOT_A_CURSOR)
  .transform((key) => ({ time: Number.parseInt(key, 10), seq: Number(key.split("_")[1]) }))
  .optional();

const sort = z.enum(["seen", "count", "worst"], "must be seen, count or worst");
type Sort = z.infer<typeof sort>;

const MARKS: Record<Sort, string> = { seen: "", count: "n", worst: "w" };

/** That of causes is `RANK_FINGERPRINT`, after the mark of its order. */
export function causesCursor(by: Sort, rank: number, fingerprint: string): string {
  return `${MARKS[by]}${rank}_${fingerprint}`;
}

function readCausesCursor(key: string): { sort: Sort; rank: number; fingerprint: string } {
  const by = sort.options.find((one) => MARKS[one] === key[0]) ?? "seen";
  const rank = Number.parseInt(key.slice(MARKS[by].length), 10);
  return { sort: by, rank, fingerprint: key.slice(key.indexOf("_") + 1) };
}

export const reportsQuery = filterSchema.extend({ id: anyOf, limit, cursor });
export const causesQuery = filterSchema
  .extend({
    status: z.enum(["open", "resolved"]).optional(),
    muted: z.stringbool().optional(),
    assignee: anyOf,
    sort: sort.default("seen"),
    limit,
    cursor: z
      .string()
      .regex(/^[nw-]?\d{1,20}_\d+:\w+$/, NOT_A_CURSOR)
      .transform(readCausesCursor)
      .optional(),
  })
  .refine((query) => !query.cursor || query.cursor.sort === query.sort, {
    path: ["cursor"],
    error: "is from a list in another order: give the same `sort` for every page",
    when: ({ issues }) => issues.length === 0,
  });

export const changesQuery = filterSchema
  .pick({ source: true, environment: true, subject: true, since: true, until: true })
  .extend({ limit, cursor });

/** Where no running total can say how many reports or changes match, counting stops after this many. */
export const MAX_COUNTED = 10_000;

export type CausesQuery = z.infer<typeof causesQuery>;

/** Whether the running totals cannot answer it. */
export function needsReports({ subject, since, until, q, id }: Selection): boolean {
  return [subject, since, until, q, id].some((part) => part !== undefined);
}

/** Whether it may leave out some of a cause's reports. */
export function isNarrowed(filter: Selection): boolean {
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
  if (filter.q) conditions.push(holdsAll(wordsAskedFor(filter.q)));
  return sql<SqlBool>`${sql.join(conditions, sql` and `)}`;
}
