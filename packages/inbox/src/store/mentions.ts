// What causes name, by which the related ones are found.
import { hostsIn } from "@failform/diagnose";
import type { Envelope } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { groupBy } from "@failform/runtime/group-by";
import type { Arrival, Filing } from "./arrival.js";
import { insertRows } from "./rows.js";
import { chunks, type Mention, type Queries, type Store } from "./tables.js";

/** The code of an alert whose detail `target` says what is down: a host, with its port or not, or a URL. */
export const TARGET_DOWN = "TARGET_DOWN";

const MAX_HOSTS = 8;
// PostgreSQL can index about 2,700 bytes.
const MAX_WORDS_LENGTH = 500;
const SERVER_TROUBLE = /^server [\w -]{1,30}(?=: |$)/;
const ADDRESS = /^(?:localhost|[\d.]{7,15}|\[[\da-f:.]{2,45}\]):\d{1,5}$/;

/** What a cause names as it begins. */
export function firstMentions(fingerprint: string, { data, grouping }: Filing, began: number): Mention[] {
  const hosts = hostsIn(data).slice(0, MAX_HOSTS);
  return [
    ...hosts.map((name): Mention => ({ fingerprint, kind: "host", name, trouble: "", began })),
    ...targetsOf(data).map((name): Mention => ({ fingerprint, kind: "target", name, trouble: "", began })),
    ...troubleMention(fingerprint, grouping, began),
    ...addressMention(fingerprint, grouping, grouping.where[0]),
  ];
}

/** The address that a report's culprit was dialled at. Only some clients say it, so any report may be the first. */
export function dialledMention({ row, root, grouping }: Arrival): Mention[] {
  return addressMention(row.fingerprint, grouping, root.details?.dialled);
}

/** The upgrade left this report in its resolved cause, though it would now file it under `successor`. */
export function successorMentions(report: Arrival, successor: string): Mention[] {
  const { fingerprint } = report.row;
  const mention = { kind: "upgrade", name: successor, trouble: "", began: 0 } as const;
  return [
    { ...mention, fingerprint },
    { ...mention, fingerprint: successor },
    { ...mention, fingerprint, kind: "words", trouble: wordsOf(report) },
  ];
}

/** What a repeat of that report is known by. */
export function wordsOf({ root }: Filing): string {
  return shorten(root.message, MAX_WORDS_LENGTH);
}

export async function addMentions(tx: Store, mentions: Mention[]): Promise<void> {
  const repeats = groupBy(mentions, ({ fingerprint, kind, name }) => `${fingerprint} ${kind} ${name}`);
  const columns = ["fingerprint", "kind", "name", "trouble", "began"] as const;
  for (const chunk of chunks([...repeats.values()].map(([first]) => first)))
    await insertRows(tx, { table: "inbox_mentions", columns, tail: "on conflict do nothing" }, chunk);
}

/** For causes that begin again. */
export async function forgetBeginnings(db: Queries, fingerprints: string[]): Promise<void> {
  const hosts = db.deleteFrom("inbox_mentions").where("kind", "in", ["host", "target", "trouble"]);
  for (const chunk of chunks(fingerprints, 1000)) await hosts.where("fingerprint", "in", chunk).execute();
}

/** An exporter has a port of its own, so the host is what counts. But every machine has a `localhost`. */
function targetsOf({ code, details }: Envelope): string[] {
  if (code !== TARGET_DOWN) return [];
  const target = String(details?.target ?? "");
  const [host] = hostsIn({ name: code, message: "", cause: null, phase: null, details: { host: target } });
  if (host !== "localhost") return host ? [host] : [];
  const port = /:\d{1,5}(?=\/|$)/.exec(target)?.[0];
  return port ? [host + port] : [];
}

/** Most drivers name the server when they cannot connect, but not when a connection that they hold is cut. */
function troubleMention(fingerprint: string, { by, what }: Filing["grouping"], began: number): Mention[] {
  const name = by === "culprit" || by === "place" ? SERVER_TROUBLE.exec(what)?.[0] : undefined;
  return name
    ? [{ fingerprint, kind: "trouble", name, trouble: by === "culprit" ? "named" : "unnamed", began }]
    : [];
}

function addressMention(fingerprint: string, { by, what }: Filing["grouping"], name: unknown): Mention[] {
  if (by !== "culprit" || typeof name !== "string" || !ADDRESS.test(name)) return [];
  return [{ fingerprint, kind: "address", name, trouble: shorten(what, 100), began: 0 }];
}
