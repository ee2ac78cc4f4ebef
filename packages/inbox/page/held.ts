import type { RefObject } from "preact";
import { useRef } from "preact/hooks";
import type { Cause } from "../src/answers.js";

/**
 * The causes to show. While `isHeld`, none comes, goes or changes places, and only their figures move on.
 * A new `key` lets go once.
 */
export function useHeld(causes: Cause[], isHeld: boolean, key: unknown): Cause[] {
  const last = useRef({ causes, key });
  const latest = new Map(causes.map((cause) => [cause.fingerprint, cause]));
  const shown =
    isHeld && last.current.key === key
      ? // Other words could take another line, and push the rows below.
        last.current.causes.map((old) => ({ ...(latest.get(old.fingerprint) ?? old), message: old.message }))
      : causes;
  last.current = { causes: shown, key };
  return shown;
}

/** Whether the pointer or the keyboard is in it. A click leaves a focus behind that aims at nothing. */
export function isAimedAt({ current }: RefObject<HTMLElement>): boolean {
  return current?.matches(":hover, :has(:focus-visible)") ?? false;
}
