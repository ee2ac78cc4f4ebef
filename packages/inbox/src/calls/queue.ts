import { randomUUID } from "node:crypto";
import type { CallEvent } from "../destinations/destination.js";
import { changesBefore } from "../query/nearby-changes.js";
import type { Routing } from "../routes/routing.js";
import { subjectsOf } from "../store/causes.js";
import { insertRows } from "../store/rows.js";
import { chunks, type Store, type Told } from "../store/tables.js";
import { NO_WORK, readWork } from "../store/work.js";
import type { Evidence, News } from "./news.js";
import { word } from "./wording.js";

export interface Callers extends Store {
  routing: Routing;
  /** Where people reach the inbox's page, if that is known. */
  pageUrl(): string | undefined;
}

/** News as one destination is to hear it. */
export interface Notice {
  told: Told;
  news: News;
  event: CallEvent;
  reports: Evidence[];
}

const COLUMNS = ["fingerprint", "environment", "destination", "created", "brief", "message"] as const;

/** Words them, and leaves them for `deliver`, which may put several in one digest. */
export async function queueNotices(tx: Callers, notices: Notice[]): Promise<void> {
  const pageUrl = tx.pageUrl();
  for (const chunk of chunks(notices)) {
    const work = await readWork(
      tx.db,
      chunk.map(({ news }) => news.head.fingerprint),
    );
    const hits = chunk.map(({ news: { episode }, event, reports }) => ({
      sources: [...new Set(reports.map(({ row }) => row.source))],
      subjects: [...new Set([...reports.flatMap(({ subjects }) => subjects), ...subjectsOf(episode)])],
      beginnings: [
        event === "spiked" ? { ...episode, began: episode.spike_began ?? episode.began } : episode,
      ],
    }));
    const changes = await changesBefore(tx.db, hits);
    const rows = chunk.map(({ told, news, event, reports }, index) => {
      const { message, brief } = word({
        ...news,
        id: randomUUID(),
        event,
        // Whatever has happened, to this destination it is only that the cause has reached it.
        why: event === "resolved" || event === news.event ? news.why : undefined,
        isUnderWay: event === "opened" && news.event !== "opened",
        reports,
        hit: hits[index] ?? { sources: [], subjects: [] },
        changes: event === "resolved" ? [] : (changes[index] ?? []),
        work: work.get(news.head.fingerprint) ?? NO_WORK,
        pageUrl,
      });
      return { ...told, created: Date.now(), brief: JSON.stringify(brief), message: JSON.stringify(message) };
    });
    await insertRows(tx, { table: "inbox_untold", columns: COLUMNS, tail: "" }, rows);
  }
}
