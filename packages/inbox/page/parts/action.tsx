import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { change, refreshAll } from "../api.js";
import { whileSettling } from "../double-click.js";

// Long enough to see what the first press did.
const SETTLE_MS = 1500;

interface Acting<Answer> {
  act: (path: string, body?: object, onDone?: (answer?: Answer) => void) => Promise<void>;
  /** Whether `act` does nothing for now, as a second press would undo the first. */
  isBusy: boolean;
  refusal: JSX.Element | null;
}

/** Changes a cause, once for each press that was meant. */
export function useAction<Answer>(): Acting<Answer> {
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  // Two presses may come before the next render.
  const isRunning = useRef(false);
  const act: Acting<Answer>["act"] = async (path, body, onDone) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    await whileSettling(async () => {
      const answer = await change<Answer>(path, body);
      setProblem(answer.problem);
      if (answer.problem) return void refreshAll();
      onDone?.(answer.data);
      await refreshAll();
      await new Promise((settled) => setTimeout(settled, SETTLE_MS));
    });
    isRunning.current = false;
    setBusy(false);
  };
  const refusal = problem ? (
    <span class="alert" role="alert">
      Not changed: {problem}.
    </span>
  ) : null;
  return { act, isBusy, refusal };
}

interface ActionProps<Answer> {
  path: string;
  body?: object;
  isPrimary?: boolean;
  title?: string;
  /** Tells it from the same button in other rows, for those who cannot see the row. */
  label?: string;
  shortcut?: string;
  onDone?: (answer?: Answer) => void;
  children: ComponentChildren;
}

/** A button that changes a cause, and says so if the inbox refuses. */
export function Action<Answer>(props: ActionProps<Answer>): JSX.Element {
  const { path, body, isPrimary, title, label, shortcut, onDone, children } = props;
  const { act, isBusy, refusal } = useAction<Answer>();
  return (
    <>
      {refusal}
      <button
        type="button"
        class={isPrimary ? "button primary" : "button"}
        title={title}
        aria-label={label}
        aria-keyshortcuts={shortcut}
        aria-disabled={isBusy}
        // A key that is held down would press it again once it has settled.
        onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
        onClick={() => act(path, body, onDone)}
      >
        {children}
      </button>
    </>
  );
}
