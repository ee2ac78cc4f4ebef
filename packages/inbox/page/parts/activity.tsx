import { shorten } from "@failform/error-envelope/text";
import type { JSX } from "preact";
import type { HistoryEntry } from "../../src/answers.js";
import { nameOf } from "../episodes.js";
import { untilWhen } from "../format.js";
import { Few } from "./few.js";
import { When } from "./status.js";

const SHOWN = 6;

/** What follows the name of whoever did it, or "It". */
const WORDS: Record<HistoryEntry["action"], (entry: HistoryEntry, where: string) => string> = {
  opened: (_, where) => `opened${where}`,
  returned: (_, where) => `returned after a quiet time${where}`,
  spiked: (_, where) => `spiked${where}`,
  reopened: ({ by }, where) => (by ? `reopened it${where}` : `happened again, and reopened${where}`),
  resolved: ({ by, detail }, where) => {
    if (by) return `resolved it${where}`;
    if (detail === "quiet") return `resolved itself after a quiet time${where}`;
    return `resolved itself${where}, as all that it hit had recovered`;
  },
  muted: ({ detail }, where) => `muted it${where} ${untilWhen(detail)}`,
  unmuted: ({ by }, where) => (by ? `unmuted it${where}` : `is no longer muted${where}`),
  assigned: ({ detail }) => (detail ? `assigned it to ${shorten(detail, 100)}` : "unassigned it"),
  noted: () => "added a note",
  runbook: ({ detail }) => (detail ? `set the runbook to ${shorten(detail, 100)}` : "took the runbook away"),
  merged: ({ detail }) => `merged it with ${detail}`,
  unmerged: ({ detail }) => `unmerged it from ${detail}`,
};

interface ActivityProps {
  history: HistoryEntry[];
  /** Whether there is any environment to speak of. */
  hasEnvironments: boolean;
}

export function Activity({ history, hasEnvironments }: ActivityProps): JSX.Element {
  const whereOf = ({ environment }: HistoryEntry): string =>
    hasEnvironments ? ` in ${environment === null ? "all environments" : nameOf(environment)}` : "";
  return (
    <section class="card panel" aria-labelledby="activity">
      <h2 id="activity">Who did what</h2>
      {history.length === 0 && <p class="quiet">Nothing is on record yet.</p>}
      <Few label="What happened, latest first" shown={SHOWN}>
        {history.map((entry, index) => (
          <li key={index} class="entry">
            <When time={entry.time} />
            <span>
              {entry.by ? <b>{entry.by}</b> : "It"} {WORDS[entry.action](entry, whereOf(entry))}
            </span>
          </li>
        ))}
      </Few>
    </section>
  );
}
