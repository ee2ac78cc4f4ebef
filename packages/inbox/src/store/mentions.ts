// What causes name, by which the related ones are found.
import { hostsIn } from "@failform/diagnose";
import { shorten } from "@failform/error-envelope/text";
import type { Arrival, Filing } from "./arrival.js";
import { insertRows } from "./insert.js";
import { chunks, type Mention, type Queries, type Store } from "./tables.js";

const MAX_HOSTS = 8;
const ADDRESS = /^(?:localhost|[\d.]{7,15}|\[[\da-f:.]{2,45}\]):\d{1,5}$/;

/** What a cause names as it begins. */
export function firstMentions(fingerprint: string, { data, grouping }: Filing, began: number): Mention[] {
  const hosts = hostsIn(data).slice(0, MAX_HOSTS);
  return [
    ...hosts.map((name): Mention => ({ fingerprint, kind: "host", name, trouble: "", began })),
    ...addressMention(fingerprint, grouping, grouping.where[0]),
  ];
}

/** The address that a report's culprit was dialled at. Only some clients say it, so any report may be the first. */
export function dialledMention({ row, root, grouping }: Arrival): Mention[] {
  return addressMention(row.fingerprint, grouping, root.details?.dialled);
}

/** The upgrade kept some reports in `cause` that it would now file under `successor`. */
export function successorMentions(cause: string, successor: string): Mention[] {
  const mention = { kind: "upgrade", name: successor, trouble: "", began: 0 } as const;
  return [cause, successor].map((fingerprint) => ({ ...mention, fingerprint }));
}

export async function addMentions(tx: Store, mentions: Mention[]): Promise<void> {
  const distinct = new Map(mentions.map((one) => [`${one.fingerprint} ${one.kind} ${one.name}`, one]));
  const columns = ["fingerprint", "kind", "name", "trouble", "began"] as const;
  for (const chunk of chunks([...distinct.values()]))
    await insertRows(tx, { table: "inbox_mentions", columns, tail: "on conflict do nothing" }, chunk);
}

/** For causes that begin again. */
export async function forgetHosts(db: Queries, fingerprints: string[]): Promise<void> {
  const hosts = db.deleteFrom("inbox_mentions").where("kind", "=", "host");
  for (const chunk of chunks(fingerprints, 1000)) await hosts.where("fingerprint", "in", chunk).execute();
}

function addressMention(fingerprint: string, { by, what }: Filing["grouping"], name: unknown): Mention[] {
  if (by !== "culprit" || typeof name !== "string" || !ADDRESS.test(name)) return [];
  return [{ fingerprint, kind: "address", name, trouble: shorten(what, 100), began: 0 }];
}
