/** Where someone is in a view. */
export interface Place {
  scroll: number;
  /** The link of the row that the keyboard is on. */
  row?: string;
}

export const TOP: Place = { scroll: 0 };

let returning: AbortController | undefined;

export function currentPlace(): Place {
  const row = document.querySelector("a.row-link:focus-visible")?.getAttribute("href");
  return { scroll: scrollY, row: row ?? undefined };
}

/** Whether the view is still loading, or too short for the place that it was left at. */
export function isReturning(): boolean {
  return returning?.signal.aborted === false;
}

/** A view grows as its data arrives, so this goes on until it is there, or the reader takes over. */
export function returnTo({ scroll, row }: Place): void {
  returning?.abort();
  if (scroll === 0 && !row) return void scrollTo(0, 0);
  const done = new AbortController();
  returning = done;
  function attempt(): void {
    if (done.signal.aborted) return;
    scrollTo(0, scroll);
    if (scrollY < scroll - 1 || document.querySelector("main .loading")) return;
    done.abort();
    const links = [...document.querySelectorAll<HTMLElement>("a.row-link")];
    links.find((link) => link.getAttribute("href") === row)?.focus({ preventScroll: true });
  }
  // By the next frame, the view that was left is gone.
  requestAnimationFrame(attempt);
  const growth = new MutationObserver(attempt);
  growth.observe(document.body, { childList: true, subtree: true });
  done.signal.addEventListener("abort", () => growth.disconnect());
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, () => done.abort(), { signal: done.signal });
}
