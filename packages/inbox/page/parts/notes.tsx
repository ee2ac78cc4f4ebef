import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { HistoryEntry } from "../../src/answers.js";
import { useAction } from "./action.js";
import { Few } from "./few.js";
import { When } from "./status.js";
import { LongText } from "./text.js";

const MAX_LENGTH = 2000;

export function Notes({ path, notes }: { path: string; notes: HistoryEntry[] }): JSX.Element {
  const [draft, setDraft] = useState("");
  const { act, isBusy, refusal } = useAction();
  function add(event: Event): void {
    event.preventDefault();
    // What was typed while it was on its way stays.
    const dropSent = (): void => setDraft((now) => (now.startsWith(draft) ? now.slice(draft.length) : now));
    if (draft.trim()) void act(path, { text: draft.trim() }, dropSent);
  }
  return (
    <>
      <form class="note-form" onSubmit={add}>
        <textarea
          aria-label="Note"
          placeholder="What you found, or tried"
          rows={2}
          required
          maxLength={MAX_LENGTH}
          value={draft}
          onInput={({ currentTarget }) => setDraft(currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && add(event)}
        />
        <button type="submit" class="button" aria-disabled={isBusy}>
          Add note
        </button>
      </form>
      {refusal}
      {notes.length > 0 && (
        <Few label="Notes">
          {notes.map(({ time, by, detail }) => (
            <li key={`${time} ${by}`} class="note">
              <p class="quiet small">
                <b>{by}</b> <When time={time} />
              </p>
              <LongText class="advice" text={detail ?? ""} />
            </li>
          ))}
        </Few>
      )}
    </>
  );
}
