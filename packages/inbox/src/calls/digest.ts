// One call for many causes.
import { randomUUID } from "node:crypto";
import { groupBy } from "@failform/runtime/group-by";
import { counted, firstFew } from "@failform/runtime/words";
import type { CallEvent, Message } from "../destinations/destination.js";
import { isRehearsal } from "../rehearsal.js";
import { plainText } from "./plain-text.js";
import type { Brief } from "./wording.js";

/** A call that waits, and how many failures its cause has by now. */
export interface Ranked {
  brief: Brief;
  count: number;
}

const KINDS: Record<CallEvent, string> = {
  opened: "new",
  reopened: "reopened",
  returned: "returned",
  spiked: "spiking",
  unmuted: "unmuted",
  resolved: "resolved",
};

/** What is still open before what is over, staging and its like last, and then by failures. */
export function worstFirst(a: Ranked, b: Ranked): number {
  const rank = ({ brief: { event, about } }: Ranked): number =>
    (event === "resolved" ? 2 : 0) + Number(isRehearsal(about.environment ?? ""));
  return rank(a) - rank(b) || b.count - a.count;
}

/** `worst` is the whole call of the first, whose fields a program that knows no digest reads. */
export function digestOf(briefs: Brief[], worst: Message, pageUrl: string | undefined, part = ""): Message {
  const kinds = [...groupBy(briefs, ({ event }) => event)].map(
    ([event, { length }]) => `${length} ${KINDS[event]}`,
  );
  const environments = [...new Set(briefs.flatMap(({ about }) => about.environment?.slice(0, 80) ?? []))];
  const where = environments.length > 0 ? ` in ${firstFew(environments, 3).replace(/\s+/g, " ")}` : "";
  const url = pageUrl ? `${pageUrl}?sort=worst` : null;
  const words = {
    id: randomUUID(),
    event: "digest" as const,
    time: new Date().toISOString(),
    title: `${counted(briefs.length, "cause")}${where}${part}: ${kinds.join(", ")}. First: ${briefs[0]?.line}`,
    facts: worst.facts,
    links: url ? [{ label: "Open the inbox", url }] : [],
    items: briefs.map(({ line, entry }) => ({ text: line, url: entry.url })),
    about: worst.about,
  };
  const { id, event, time } = words;
  const calls = briefs.map(({ entry }) => entry);
  return { ...words, payload: { ...worst.payload, id, event, time, url, text: plainText(words), calls } };
}
