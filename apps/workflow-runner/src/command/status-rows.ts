import { sanitize } from "@failform/error-envelope/text";
import type { InState, WorkflowEvent } from "../engine/events.js";

interface Row {
  title: string;
  running: number;
  done: number;
  failed: number;
  /** Time during which at least one visit was running, up to `since`. */
  busyMs: number;
  since: number;
  note: string;
}

const MARKS = { running: ["…", 36], failed: ["✗", 31], done: ["✓", 32] } as const;

/** One row for each state, with counts, so that a loop or a Map of any size takes the same room. */
export class StatusRows {
  private readonly rows = new Map<string, Row>();

  note(event: Extract<WorkflowEvent, { state: string }>, label: string): void {
    const row = this.rowFor(label, event);
    if (event.type === "TaskWaiting") row.note = event.message;
    else if (event.type === "StateRetrying") row.note = `retrying after ${event.error.name}`;
    else if (event.type === "StateEntered") {
      if (row.running++ === 0) row.since = Date.now();
    } else if (event.type !== "Log") {
      if (--row.running === 0) row.busyMs += Date.now() - row.since;
      row[event.type === "StateSucceeded" ? "done" : "failed"]++;
      if (event.type !== "StateSucceeded") row.note = event.error.name;
      else if (row.failed === 0) row.note = "";
    }
  }

  dropFinished(): void {
    for (const [key, { running }] of this.rows) if (running === 0) this.rows.delete(key);
  }

  /** No line wraps, and they all fit on the screen: otherwise they could not be erased. */
  render({ columns, rows, color }: { columns: number; rows: number; color: boolean }): string[] {
    const all = [...this.rows.values()];
    const kept = new Set(
      all.toSorted((a, b) => Math.sign(a.running) - Math.sign(b.running)).slice(-Math.max(rows, 1)),
    );
    const shown = all.filter((row) => kept.has(row));
    const width = Math.max(...shown.map(({ title }) => title.length));
    return shown.map((row) => {
      const [mark, hue] = MARKS[row.running > 0 ? "running" : row.failed > 0 ? "failed" : "done"];
      const text = sanitize(`${row.title.padEnd(width)}  ${statusOf(row)}`).replace(/[\n\t]/g, " ");
      return `${color ? `\x1b[${hue}m${mark}\x1b[0m` : mark} ${fit(text, columns - 3)}`;
    });
  }

  private rowFor(label: string, event: InState): Row {
    const { state, path } = event;
    const known = this.rows.get(stateKey(event, label));
    if (known) return known;
    const title = `${label}${"  ".repeat(path.split("]/").length - 1)}${state}`;
    const row = { title, running: 0, done: 0, failed: 0, busyMs: 0, since: 0, note: "" };
    this.rows.set(stateKey(event, label), row);
    return row;
  }
}

/** The same for each visit of a state, and different for its namesake in another branch or workflow. */
export function stateKey({ state, branch }: InState, label: string): string {
  return JSON.stringify([label, branch, state]);
}

function statusOf({ running, done, failed, busyMs, since, note }: Row): string {
  const seconds = (busyMs + (running > 0 ? Date.now() - since : 0)) / 1000;
  const counts = Object.entries({ running, done, failed }).flatMap(([word, count]) =>
    count > 0 ? [`${count} ${word}`] : [],
  );
  return [`${seconds.toFixed(1)} s`, running + done + failed > 1 && counts.join(", "), note]
    .filter(Boolean)
    .join("  ");
}

function fit(text: string, columns: number): string {
  let room = columns;
  let fitted = "";
  for (const character of text) {
    // Past the alphabets, a character may take two columns.
    room -= character > "\u10ff" ? 2 : 1;
    if (room < 0) break;
    fitted += character;
  }
  return fitted;
}
