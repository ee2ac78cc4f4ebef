import type { Spelling } from "./spellings.js";

export interface Trail {
  /** How far the text agrees with the spelling. */
  end: number;
  isWhole: boolean;
  /** The text ran out while the spelling could go on. */
  isOpen: boolean;
}

/** Reads the text from `start` as that spelling, every way that it can be. */
export function follow({ places, endsWord }: Spelling, text: string, start: number): Trail {
  let positions = [start];
  let isOpen = false;
  for (const forms of places) {
    const { next, isOpen: ranOut } = step(forms, text, positions);
    isOpen ||= ranOut;
    if (next.length === 0) return { end: Math.max(...positions), isWhole: false, isOpen };
    positions = next;
  }
  if (endsWord) {
    isOpen ||= positions.includes(text.length);
    positions = positions.filter((position) => !/\w/.test(text.charAt(position)));
  }
  return { end: Math.max(start, ...positions), isWhole: positions.length > 0, isOpen };
}

/** Where the text is after one place, and whether it ran out in one of that place's forms. */
export function step(
  forms: string[],
  text: string,
  positions: number[],
): { next: number[]; isOpen: boolean } {
  const next: number[] = [];
  let isOpen = false;
  for (const position of positions) {
    for (const form of forms) {
      const end = position + form.length;
      if (end > text.length) isOpen ||= form.startsWith(text.slice(position));
      else if (text.startsWith(form, position) && !next.includes(end)) next.push(end);
    }
  }
  return { next, isOpen };
}
