// A pager holds an incident open until it is resolved. The causes of one digest share one, which ends with the last.
import { randomUUID } from "node:crypto";
import type { Message } from "../destinations/destination.js";
import type { Queries, Store, Told } from "../store/tables.js";
import type { Ranked } from "./digest.js";

interface Wording<Untold> {
  one(untold: Untold): Promise<Message>;
  /** As one message. */
  all(untold: Untold[]): Promise<Message[]>;
}

/** The calls for these, which are in order: at most one that pages, and then one for each incident that ends. */
export async function fileUnderIncidents<Untold extends Told & Ranked>(
  { db }: Store,
  untold: Untold[],
  wording: Wording<Untold>,
): Promise<Message[]> {
  const fresh = randomUUID();
  const open: Untold[] = [];
  const touched: string[] = [];
  const ended = new Map<string, Untold>();
  for (const one of untold) {
    const { destination, fingerprint, environment } = one;
    const told = { destination, fingerprint, environment };
    const { event } = one.brief;
    // A second outage pages anew, which a trigger for an incident that someone has acknowledged would not.
    if (event === "resolved" || event === "returned") {
      const gone = db
        .deleteFrom("inbox_incidents")
        .where((row) => row.and(told))
        .returning("incident");
      for (const { incident } of await gone.execute()) ended.set(incident, one);
    }
    if (event === "resolved") continue;
    const known = await db
      .selectFrom("inbox_incidents")
      .select("incident")
      .where((row) => row.and(told))
      .executeTakeFirst();
    if (!known)
      await db
        .insertInto("inbox_incidents")
        .values({ ...told, incident: fresh })
        .execute();
    touched.push(known?.incident ?? fresh);
    open.push(one);
  }
  const incident = touched.includes(fresh) ? fresh : touched[0];
  const messages: Message[] = (open.length > 0 ? await wording.all(open) : []).map((message) => ({
    ...message,
    incident,
  }));
  for (const [incident, last] of ended) {
    if (!(await isOpen(db, incident)))
      messages.push({ ...(await wording.one(last)), event: "resolved", incident });
  }
  return messages;
}

/** Whether this would open again an incident that has been resolved. */
export async function isForEndedIncident({ db }: Store, { event, incident }: Message): Promise<boolean> {
  return incident !== undefined && event !== "resolved" && !(await isOpen(db, incident));
}

async function isOpen(db: Queries, incident: string): Promise<boolean> {
  const held = db.selectFrom("inbox_incidents").select("incident").where("incident", "=", incident);
  return (await held.limit(1).executeTakeFirst()) !== undefined;
}
