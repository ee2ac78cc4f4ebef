import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { change } from "../api.js";

interface ActionProps {
  path: string;
  body?: object;
  isPrimary?: boolean;
  title?: string;
  /** Tells it from the same button in other rows, for those who cannot see the row. */
  label?: string;
  onDone?: () => void;
  children: ComponentChildren;
}

/** A button that changes a cause, and says so if the inbox refuses. */
export function Action({ path, body, isPrimary, title, label, onDone, children }: ActionProps): JSX.Element {
  const [problem, setProblem] = useState<string>();
  async function act(): Promise<void> {
    const refusal = await change(path, body);
    setProblem(refusal);
    if (!refusal) onDone?.();
  }
  return (
    <>
      {problem && (
        <span class="alert" role="alert">
          Not changed: {problem}.
        </span>
      )}
      <button
        type="button"
        class={isPrimary ? "button primary" : "button"}
        title={title}
        aria-label={label}
        onClick={act}
      >
        {children}
      </button>
    </>
  );
}
