// After a click, the button may mean the opposite, or something else may have taken its place.
const NEAR_PIXELS = 8;

let last: { x: number; y: number; isControl: boolean } | undefined;
let unsettled = 0;

/** Drops the second half of a double click on a control. */
export function ignoreSecondClicks(): void {
  addEventListener(
    "click",
    (event) => {
      const { clientX: x, clientY: y, detail, target } = event;
      // The keyboard made it.
      if (detail === 0) return;
      const isNear = last && Math.hypot(x - last.x, y - last.y) < NEAR_PIXELS;
      if (isNear && last?.isControl && (detail > 1 || unsettled > 0)) {
        event.preventDefault();
        event.stopImmediatePropagation();
        return;
      }
      const isControl =
        target instanceof Element && target.closest("a, button, summary, [type=checkbox]") !== null;
      last = { x, y, isControl };
    },
    { capture: true },
  );
}

/** Until `work` ends, another click in the same place is a second half, however slow. */
export async function whileSettling(work: () => Promise<void>): Promise<void> {
  unsettled++;
  await work().finally(() => unsettled--);
}
