import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { Page, Range } from "../store/page.js";

const MAX_LIMIT = 1000;
const whole = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const range = z.object({
  limit: whole
    .default(100)
    .transform((limit) => Math.min(limit || 100, MAX_LIMIT))
    .describe(`At most ${MAX_LIMIT} are given.`),
  offset: whole.default(0),
});

interface Linked<Item> extends Page<Item> {
  next: string | null;
  previous: string | null;
}

export function paged<Item>(item: z.ZodType<Item>): z.ZodType<Linked<Item>> {
  const link = z.string().nullable();
  return z.object({ count: z.int(), next: link, previous: link, results: z.array(item) });
}

export function linked<Item, View>(
  request: Pick<FastifyRequest, "url" | "host" | "protocol" | "headers"> & { query: Range },
  { count, results }: Page<Item>,
  view: (item: Item) => View,
): Linked<View> {
  const { limit, offset } = request.query;
  const scheme = request.headers["x-forwarded-proto"] === "https" ? "https" : request.protocol;
  const at = (start: number): string =>
    `${scheme}://${request.host}${request.url.split("?")[0]}?limit=${limit}&offset=${start}`;
  return {
    count,
    next: offset + limit < count ? at(offset + limit) : null,
    previous: offset > 0 ? at(Math.max(0, offset - limit)) : null,
    results: results.map(view),
  };
}
