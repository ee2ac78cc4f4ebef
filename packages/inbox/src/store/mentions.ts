// What causes name, by which the related ones are found.
import { hostsIn } from "@failform/diagnose";
import { shorten } from "@failform/error-envelope/text";
import type { Arrival } from "./arrival.js";
import { insertRows } from "./insert.js";
import { type CauseRow, chunks, type Mention, type Queries, type Store } from "./tables.js";

/** The `began` of a mention that relates causes whenever they began. */
export const AT_ANY_TIME = 0;

const MAX_HOSTS = 8;

/** The hosts that a cause named as it began, and the addresses that any of its reports gives for its culprit. */
export async function noteMentions(
  tx: Store,
  openings: { cause: CauseRow; arrival: Arrival }[],
  arrivals: Arrival[],
): Promise<void> {
  const mentions = new Map<string, Mention>();
  const add = (fingerprint: string, name: string, began: number): unknown =>
    mentions.set(`${fingerprint} ${name}`, { fingerprint, name, began });
  for (const { cause, arrival } of openings) {
    const { fingerprint, began } = cause;
    for (const host of hostsIn(arrival.data).slice(0, MAX_HOSTS)) add(fingerprint, host, began);
    const { by, what, where } = arrival.grouping;
    if (by === "culprit" && isAddress(where[0])) add(fingerprint, keyOf(where[0], what), AT_ANY_TIME);
  }
  for (const { row, root, grouping } of arrivals) {
    const dialled = root.details?.dialled;
    if (grouping.by === "culprit" && isAddress(dialled))
      add(row.fingerprint, keyOf(dialled, grouping.what), AT_ANY_TIME);
  }
  const columns = ["fingerprint", "name", "began"] as const;
  for (const chunk of chunks([...mentions.values()]))
    await insertRows(tx, { table: "inbox_mentions", columns, tail: "on conflict do nothing" }, chunk);
}

export async function forgetMentions(db: Queries, fingerprints: string[]): Promise<void> {
  for (const chunk of chunks(fingerprints, 1000))
    await db.deleteFrom("inbox_mentions").where("fingerprint", "in", chunk).execute();
}

function isAddress(value: unknown): boolean {
  return /^(?:localhost|[\d.]{7,15}|\[[\da-f:.]{2,45}\]):\d{1,5}$/.test(String(value));
}

/** Only the same trouble at an address relates two causes. */
function keyOf(address: unknown, what: string): string {
  return `${address} ${shorten(what, 100)}`;
}
