// What a call says of one cause.
import { summarize } from "@failform/error-envelope";
import { shorten } from "@failform/error-envelope/text";
import { roughly } from "@failform/runtime/duration";
import { firstFew, oneLine } from "@failform/runtime/words";
import type { CauseChange } from "../answers.js";
import type { CallEvent, Message } from "../destinations/destination.js";
import type { Work } from "../store/work.js";
import type { News } from "./news.js";
import { plainText } from "./plain-text.js";

/** All that is known for a call. */
interface Facts extends News {
  id: string;
  event: CallEvent;
  /** It opened earlier, and has only now reached this route. */
  isUnderWay: boolean;
  hit: { sources: string[]; subjects: string[] };
  changes: CauseChange[];
  work: Work;
  pageUrl: string | undefined;
}

/** What a digest needs of a call. */
export interface Brief extends Pick<Message, "about"> {
  event: CallEvent;
  line: string;
  /** Its entry in a plain webhook's digest. */
  entry: { url: string | null };
}

const LEADS: Record<CallEvent, string> = {
  opened: "New cause",
  reopened: "Reopened cause",
  returned: "Returned cause",
  spiked: "Spiking cause",
  unmuted: "Unmuted cause",
  resolved: "Resolved cause",
};
const LISTED = { sources: 3, subjects: 5, changes: 3, inPayload: 10 };

export function word(facts: Facts): { message: Message; brief: Brief } {
  const { id, event, head, reports, hit, work } = facts;
  const latest = reports.at(-1);
  const environment = facts.episode.environment || null;
  const url = linkTo(facts);
  const { count } = facts.episode;
  const times = count > 1 && event !== "spiked" ? ` (${count.toLocaleString("en")} failures)` : "";
  const lead = leadOf(facts);
  const root = summarize(latest?.root ?? { name: head.name, message: head.message });
  const hint = latest?.hint ?? head.hint;
  const links = [
    { label: "Open the cause", url },
    { label: "Runbook", url: event === "resolved" ? null : work.runbook },
  ];
  const words = {
    id,
    event,
    time: new Date().toISOString(),
    title: oneLine(`${lead}: ${root}${times}`, 1200),
    facts: factsOf(facts, hint),
    links: links.flatMap(({ label, url }) => (url ? [{ label, url }] : [])),
    items: [],
    about: { source: latest?.row.source ?? "inbox", environment, name: head.name },
  };
  const { fingerprint, name, message } = head;
  const cause = { fingerprint, name, message, hint: hint && shorten(hint, 1000), count, ...work };
  const entry = { id, event: `cause.${event}`, environment, url, cause };
  const payload = {
    ...entry,
    time: words.time,
    text: plainText(words),
    hit: {
      sources: hit.sources.slice(0, LISTED.inPayload),
      subjects: hit.subjects.slice(0, LISTED.inPayload),
    },
    changes: facts.changes,
    report: latest ? JSON.parse(latest.row.report) : null,
  };
  const line = `${oneLine(lead, 120)}: ${oneLine(root, 298 - times.length - Math.min(lead.length, 120))}${times}`;
  return { message: { ...words, payload }, brief: { event, line, about: words.about, entry } };
}

function leadOf({ event, isUnderWay, hit: { sources }, episode: { environment } }: Facts): string {
  const apps = firstFew(
    sources.map((source) => shorten(source, 80)),
    LISTED.sources,
  );
  const place = shorten(environment, 80);
  const where = apps && place ? `${apps} (${place})` : apps || place;
  return `${isUnderWay ? "Ongoing cause" : LEADS[event]}${where && ` in ${where}`}`;
}

function factsOf({ event, why, hit, changes, work }: Facts, hint: string | null): Message["facts"] {
  const subjects = hit.subjects.map((subject) => shorten(subject, 120));
  const isOver = event === "resolved";
  const all: [string, string | null | undefined | false][] = [
    [
      LEADS[event].replace(" cause", ""),
      event === "unmuted" ? "its mute has run out, and it failed meanwhile" : why,
    ],
    ["Hint", !isOver && hint],
    ["Hit", firstFew(subjects, LISTED.subjects)],
    ...changes
      .slice(0, LISTED.changes)
      .map((change): [string, string] => ["Possible cause", changeLine(change, event)]),
    ["Assigned to", !isOver && work.assignee],
  ];
  return all.flatMap(([label, text]) => (text ? [{ label, text: oneLine(text, 1000) }] : []));
}

function changeLine({ source, subject, data, secondsBefore }: CauseChange, event: CallEvent): string {
  const what = [source, subject].filter(Boolean).join(", ");
  return `${shorten(data.message, 300)} (${what}, ${roughly(secondsBefore * 1000)} before it ${event === "spiked" ? "spiked" : "began"})`;
}

function linkTo({ pageUrl, head, episode: { environment } }: Facts): string | null {
  if (!pageUrl) return null;
  // Unlike `encodeURIComponent`, this leaves nothing that a chat would end the link at.
  const scope = environment && `&${new URLSearchParams({ environment })}`.replaceAll("*", "%2A");
  return `${pageUrl}?cause=${head.fingerprint}${scope}`;
}
