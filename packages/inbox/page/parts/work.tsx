import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { CauseInFull } from "../../src/answers.js";
import { Action, useAction } from "./action.js";
import { Notes } from "./notes.js";
import { Outward } from "./text.js";

/** Who is on a cause, and what they want the next person to know. */
export function Work({ cause, me }: { cause: CauseInFull; me?: string | null }): JSX.Element {
  const { fingerprint, assignee, runbook, notes } = cause;
  const path = `v1/causes/${fingerprint}`;
  const isMine = assignee === me;
  return (
    <section class="card panel" aria-labelledby="work">
      <h2 id="work">Working on it</h2>
      <dl class="table settings">
        <Setting label="Assignee" value={assignee} path={`${path}/assign`} field="to" verb="Assign">
          <span>{assignee ?? <span class="quiet">Nobody</span>}</span>
          {me && (
            <Action path={`${path}/assign`} body={{ to: isMine ? null : me }}>
              {isMine ? "Unassign me" : "Assign to me"}
            </Action>
          )}
        </Setting>
        <Setting label="Runbook" value={runbook} path={`${path}/runbook`} field="url" verb="Add">
          <span>{runbook ? <Outward url={runbook} pathLength={60} /> : <span class="quiet">None</span>}</span>
        </Setting>
      </dl>
      <Notes path={`${path}/notes`} notes={notes} />
    </section>
  );
}

interface SettingProps {
  label: string;
  value: string | null;
  path: string;
  /** What the API calls it. */
  field: "to" | "url";
  /** For giving it a first value. */
  verb: string;
  /** How it looks while it is not being edited. */
  children: ComponentChildren;
}

function Setting({ label, value, path, field, verb, children }: SettingProps): JSX.Element {
  // Apart from `value`, which the next poll may change.
  const [draft, setDraft] = useState<string>();
  const { act, isBusy, refusal } = useAction();
  const toggle = useRef<HTMLButtonElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const isEditing = draft !== undefined;
  useLayoutEffect(() => input.current?.focus(), [isEditing]);
  function close(): void {
    setDraft(undefined);
    toggle.current?.focus();
  }
  function save(event: Event): void {
    event.preventDefault();
    void act(path, { [field]: draft?.trim() || null }, close);
  }
  const words = isEditing ? "Cancel" : value ? "Change" : verb;
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        {isEditing ? (
          <form onSubmit={save}>
            <input
              ref={input}
              type={field === "url" ? "url" : "text"}
              aria-label={label}
              placeholder={value ? "Empty, to take it away" : field === "url" ? "https://…" : "A name"}
              value={draft}
              onInput={({ currentTarget }) => setDraft(currentTarget.value)}
            />
            <button type="submit" class="button" aria-disabled={isBusy}>
              Save
            </button>
          </form>
        ) : (
          children
        )}
        <button
          ref={toggle}
          type="button"
          class="link"
          aria-label={`${words}: ${label.toLowerCase()}`}
          aria-disabled={isBusy}
          onClick={() => isBusy || setDraft(isEditing ? undefined : (value ?? ""))}
        >
          {words}
        </button>
        {isEditing && refusal}
      </dd>
    </div>
  );
}
