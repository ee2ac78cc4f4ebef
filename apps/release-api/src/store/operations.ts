// An app has at most one operation. Its row is both the lock, and the note from which another server resumes.
import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { Structure } from "../model/records.js";
import type { Db, Store } from "./schema.js";

export const LEASE_MS = 10_000;

export type Intent =
  | { kind: "create" | "destroy" | "restart" }
  | { kind: "release"; version: number; structure: Structure }
  /** `uuid` names its change, as a release's does. Version 0.1.0 stored none. */
  | { kind: "scale"; user: string; counts: Structure; uuid?: string }
  /** After `version` failed. `types` are those that a failed scale changed. */
  | { kind: "restore"; version: number; types?: string[] };

export interface Operation<Kind extends Intent["kind"] = Intent["kind"]> {
  app: string;
  intent: Intent & { kind: Kind };
  holder: string;
  /** How often a server died with it. */
  takeovers: number;
}

export async function intentOf(db: Db, app: string): Promise<Intent | undefined> {
  const row = await db
    .selectFrom("release_operations")
    .select("intent")
    .where("app", "=", app)
    .executeTakeFirst();
  return row && JSON.parse(row.intent);
}

export async function openOperation<Kind extends Intent["kind"]>(
  tx: Store,
  app: string,
  intent: Intent & { kind: Kind },
): Promise<Operation<Kind>> {
  const row = { app, holder: randomUUID(), takeovers: 0 };
  const lease = { intent: JSON.stringify(intent), expires: clock(tx, LEASE_MS) };
  await tx.db
    .insertInto("release_operations")
    .values({ ...row, ...lease })
    .execute();
  return { ...row, intent };
}

/** False if another server has taken it over. */
export async function closeOperation(db: Db, { app, holder }: Operation): Promise<boolean> {
  const query = db.deleteFrom("release_operations").where("app", "=", app).where("holder", "=", holder);
  return (await query.executeTakeFirstOrThrow()).numDeletedRows === 1n;
}

/** False if another server has taken it over. */
export async function renewLease(store: Store, { holder }: Operation): Promise<boolean> {
  const query = store.db.updateTable("release_operations").set({ expires: clock(store, LEASE_MS) });
  return (await query.where("holder", "=", holder).executeTakeFirstOrThrow()).numUpdatedRows === 1n;
}

/** Lets another server take over at once, and does not count that as a death. */
export async function handOver({ db }: Store, { holder, takeovers }: Operation): Promise<void> {
  const released = { holder: "", expires: 0, takeovers: takeovers - 1 };
  await db.updateTable("release_operations").set(released).where("holder", "=", holder).execute();
}

export async function claimAbandoned(store: Store): Promise<Operation[]> {
  const { db } = store;
  const expired = await db
    .selectFrom("release_operations")
    .select("app")
    .where("expires", "<", clock(store))
    .execute();
  const claimed: Operation[] = [];
  for (const { app } of expired) {
    const row = await db
      .updateTable("release_operations")
      .set({ holder: randomUUID(), expires: clock(store, LEASE_MS), takeovers: sql`takeovers + 1` })
      .where("app", "=", app)
      .where("expires", "<", clock(store))
      .returning(["app", "intent", "holder", "takeovers"])
      .executeTakeFirst();
    if (row) claimed.push({ ...row, intent: JSON.parse(row.intent) });
  }
  return claimed;
}

/** Replicas' clocks may differ, so PostgreSQL's is used. SQLite's users share a machine. */
function clock({ dialect }: Store, plusMs = 0): RawBuilder<number> {
  if (dialect === "sqlite") return sql`${Date.now() + plusMs}`;
  return sql`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${plusMs}`;
}
