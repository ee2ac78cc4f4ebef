// Who is told what. It is decided in the transaction of the news, so that neither is stored without the other.
import type { Envelope } from "@failform/error-envelope";
import { roughly } from "@failform/runtime/duration";
import { groupBy } from "@failform/runtime/group-by";
import { sql } from "kysely";
import type { CallEvent } from "../destinations/destination.js";
import type { Routing } from "../routes/routing.js";
import { episodeKey, episodesOf, type Place, readAt, readTogether } from "../store/episodes.js";
import { headOf, membersOf, mergedInto } from "../store/members.js";
import { mutedUntil, readMutes } from "../store/mutes.js";
import { insertRows } from "../store/rows.js";
import { type CauseRow, chunks, type EpisodeRow, type Store, type Tables } from "../store/tables.js";
import { latestReports } from "./latest-reports.js";
import type { Evidence, News } from "./news.js";
import { type Callers, type Notice, queueNotices } from "./queue.js";
import { readOtherHalves } from "./same-outage.js";

type Heard = Tables["inbox_told"];

/** What one destination's routes take of some news. */
interface Taken {
  events: Set<string>;
  reports: Evidence[];
}

const BEGINNINGS = ["opened", "reopened", "returned", "spiked"];
const TOLD = ["fingerprint", "environment", "destination"] as const;

/** Queues a call for each destination that has yet to hear of this. */
export async function tell(tx: Callers, all: News[]): Promise<void> {
  if (tx.routing.destinations.size === 0) return;
  // If an outage shows both ways at once, the call that names its environment is the one to make.
  const byKind = groupBy(all, ({ episode }) => episode.environment !== "");
  for (const some of [byKind.get(true), byKind.get(false)]) if (some) await tellAlike(tx, some);
}

async function tellAlike(tx: Callers, all: News[]): Promise<void> {
  const heads = all.map(({ head }) => head.fingerprint);
  const mutes = await readMutes(tx.db, heads);
  const heardOf = await readHeard(tx, all);
  let knowsOtherHalf: Awaited<ReturnType<typeof readOtherHalves>> | undefined;
  const notices: Notice[] = [];
  const changed: Heard[] = [];
  for (const news of all) {
    const place = { fingerprint: news.head.fingerprint, environment: news.episode.environment };
    const heard = heardOf(news);
    const isMuted = mutedUntil(mutes.get(place.fingerprint), place.environment) > 0;
    const takers = isMuted ? new Map<string, Taken>() : routed(tx.routing, news, heard);
    for (const [destination, { events, reports }] of takers) {
      const earlier = heard.find((one) => one.destination === destination);
      const event = eventFor(news, events, earlier);
      if (!event) continue;
      knowsOtherHalf ??= await readOtherHalves(tx.db, all);
      if (!earlier && knowsOtherHalf(news, destination)) continue;
      // After a merge, it keeps to the name that the destination knows.
      const told = earlier ?? { ...place, destination };
      changed.push({ ...told, is_current: 1, events: eventsAfter(event, events, earlier) });
      if (events.has(event)) notices.push({ told, news, event, reports });
    }
    // The others hear of the new outage if it reaches them.
    const passedOver =
      news.event === "returned" ? heard.filter(({ destination }) => !takers.has(destination)) : [];
    changed.push(...passedOver.map((one) => ({ ...one, is_current: 0 })));
  }
  const tail = `on conflict (${TOLD}) do update set is_current = excluded.is_current, events = excluded.events`;
  for (const chunk of chunks(changed))
    await insertRows(tx, { table: "inbox_told", columns: [...TOLD, "is_current", "events"], tail }, chunk);
  await queueNotices(tx, notices);
}

/** The same for these open episodes of one head, when no report has just shown them. */
export async function tellOpen(
  tx: Callers,
  head: CauseRow,
  episodes: EpisodeRow[],
  what: Pick<News, "event" | "why"> = {},
): Promise<void> {
  if (tx.routing.destinations.size === 0) return;
  const reports = await latestReports(tx, head, episodes);
  await tell(
    tx,
    episodes.map((episode) => ({ head, episode, reports: reports.get(episode.environment) ?? [], ...what })),
  );
}

/** Tells all who heard of this head in an environment where it is now resolved. */
export async function tellResolved(tx: Callers & { actor: string | null }, head: CauseRow): Promise<void> {
  const { rows } = await sql<Heard>`delete from inbox_told
    where fingerprint in (${sql.join(await membersOf(tx.db, [head.fingerprint]))})
      and not exists (select 1 from inbox_episodes as episode where ${episodesOf(head.fingerprint)}
        and episode.environment = inbox_told.environment and resolved_at is null)
    returning *`.execute(tx.db);
  const wanted = rows.filter(
    ({ destination, events }) => tx.routing.destinations.has(destination) && events.includes("resolved"),
  );
  if (wanted.length === 0) return;
  const mutes = (await readMutes(tx.db, [head.fingerprint])).get(head.fingerprint);
  const notices: Notice[] = [];
  const heardIn = groupBy(wanted, ({ environment }) => environment);
  const episodes = (await readTogether(tx.db, head.fingerprint)).filter(({ environment }) =>
    heardIn.has(environment),
  );
  const latest = await latestReports(tx, head, episodes);
  for (const episode of episodes) {
    const { environment } = episode;
    const reports = latest.get(environment) ?? [];
    const why = reports.length > 0 ? whyResolved(episode, tx.actor) : "as its reports have expired";
    const news = { head, episode, reports, why };
    for (const [destination, names] of groupBy(heardIn.get(environment) ?? [], (one) => one.destination)) {
      // An incident must end even if its cause has been muted or merged since.
      const keepsIncidents = tx.routing.destinations.get(destination)?.keepsIncidents;
      const once = mutedUntil(mutes, environment) ? [] : names.slice(0, 1);
      for (const told of keepsIncidents ? names : once)
        notices.push({ told, news, event: "resolved", reports });
    }
  }
  await queueNotices(tx, notices);
}

function whyResolved(
  { resolved_by, resolved_at, last_seen }: EpisodeRow,
  actor: string | null,
): string | undefined {
  if (resolved_by === "recovery") return "as all that it hit has recovered";
  if (resolved_by === "quiet") return `after ${roughly(Number(resolved_at) - last_seen)} without a failure`;
  return actor === null ? undefined : `by ${actor}`;
}

/** Gives who has heard of a head there, under its own name or that of a member. */
async function readHeard({ db }: Store, all: News[]): Promise<(news: News) => Heard[]> {
  const members = groupBy(
    await mergedInto(db, [...new Set(all.map(({ head }) => head.fingerprint))]),
    headOf,
  );
  const placesOf = ({ head, episode: { environment } }: News): Place[] =>
    [head, ...(members.get(head.fingerprint) ?? [])].map(({ fingerprint }) => ({ fingerprint, environment }));
  const heard = groupBy(await readAt<Heard>(db, "inbox_told", all.flatMap(placesOf)), episodeKey);
  return (news) => placesOf(news).flatMap((place) => heard.get(episodeKey(place)) ?? []);
}

/** What the news is to one destination, if anything. */
function eventFor({ event }: News, takes: Set<string>, heard: Heard | undefined): CallEvent | undefined {
  const wantsOpening =
    takes.has("opened") && !(heard?.is_current && heard.events.split(",").includes("opened"));
  if (!event) return wantsOpening || !heard?.is_current ? "opened" : undefined;
  // To one that has not heard of it, the news is that there is such a cause.
  return wantsOpening && (event === "spiked" || event === "unmuted") ? "opened" : event;
}

/** One that takes some beginnings, and not this one, is not to hear of its end. */
function eventsAfter(event: CallEvent, takes: Set<string>, earlier: Heard | undefined): string {
  const isLeftOut = !takes.has(event) && BEGINNINGS.some((one) => takes.has(one));
  const own = [...takes].filter((one) => !isLeftOut || BEGINNINGS.includes(one));
  return [...new Set([...(earlier?.events.split(",") ?? []), ...own])].join();
}

/** By destination. */
function routed(routing: Routing, { event, episode, reports }: News, heard: Heard[]): Map<string, Taken> {
  const takers = new Map<string, Taken>();
  const known = new Map<string, Map<string, Set<CallEvent>>>();
  for (const report of reports) {
    const { source, fault } = report.row;
    const names = namesIn(report.data);
    const traits = `${source}\n${fault}\n${names}`;
    const routes =
      known.get(traits) ?? routing.takersOf({ environment: episode.environment, source, fault, names });
    known.set(traits, routes);
    for (const [key, events] of routes) {
      const taken: Taken = takers.get(key) ?? { events: new Set(), reports: [] };
      for (const one of events) taken.events.add(one);
      taken.reports.push(report);
      takers.set(key, taken);
    }
  }
  // A reminder is for all who were told.
  for (const { destination, events } of event === "unmuted" ? heard : [])
    if (routing.destinations.has(destination))
      takers.set(destination, { events: new Set(events.split(",")), reports });
  return takers;
}

function namesIn(level: Envelope): string[] {
  const next = level.cause ?? level.errors?.[0];
  return [level.name, ...(next ? namesIn(next) : [])];
}
