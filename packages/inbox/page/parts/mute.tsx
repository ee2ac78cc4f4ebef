import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "./action.js";

const SPANS = [
  ["1h", "For 1 hour"],
  ["8h", "For 8 hours"],
  ["1d", "For 1 day"],
  ["7d", "For 7 days"],
  ["forever", "For good"],
];

interface MuteProps<Answer> {
  path: string;
  body?: object;
  label?: string;
  shortcut?: string;
  onDone?: (answer?: Answer) => void;
  children: ComponentChildren;
}

/** A button that asks for how long, and then mutes. */
export function Mute<Answer>({
  path,
  body,
  label,
  shortcut,
  onDone,
  children,
}: MuteProps<Answer>): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { act, isBusy, refusal } = useAction<Answer>();
  const whole = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const spans = (): HTMLElement[] => [
    ...(whole.current?.querySelectorAll<HTMLElement>(".spans button") ?? []),
  ];
  useLayoutEffect(() => spans()[0]?.focus(), [isOpen]);
  useEffect(() => {
    if (!isOpen) return;
    const closed = new AbortController();
    const leave = ({ target }: Event): void =>
      setOpen(target instanceof Node && Boolean(whole.current?.contains(target)));
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, leave, { signal: closed.signal });
    return () => closed.abort();
  }, [isOpen]);

  function close(): void {
    opener.current?.focus();
    setOpen(false);
  }
  function mute(span: string | undefined): void {
    close();
    void act(path, { ...body, for: span }, onDone);
  }
  function onKeyDown(event: KeyboardEvent, index: number): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    if (step === 0) close();
    else spans()[index + step]?.focus();
  }
  return (
    <>
      {refusal}
      <div class="mute" ref={whole}>
        <button
          ref={opener}
          type="button"
          class="button"
          title="Nobody is called for it. Its reports are still kept"
          aria-label={label}
          aria-keyshortcuts={shortcut}
          aria-expanded={isOpen}
          aria-disabled={isBusy}
          onClick={() => setOpen(!isOpen && !isBusy)}
        >
          {children}
        </button>
        {isOpen && (
          <div class="card spans">
            {SPANS.map(([span, words], index) => (
              <button
                key={span}
                type="button"
                onKeyDown={(event) => onKeyDown(event, index)}
                onClick={() => mute(span)}
              >
                {words}
              </button>
            ))}
          </div>
        )}
      </div>
    </>
  );
}
