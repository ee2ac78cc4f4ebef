import { shorten } from "@failform/error-envelope/text";
import { DIGEST_LINES, type Message } from "./destination.js";

/** As much of a message as there is room for. */
export interface Fitted extends Pick<Message, "title" | "facts" | "links" | "items"> {
  /** Such as `and 250 more`, if a digest has more causes than it names. */
  rest?: string;
}

const LONGEST_TEXT = 1200;
const SHORTEST_TITLE = 200;
// A line that is any shorter is not worth the room that its link takes.
const SHORTEST_LINKED = 100;
const SHORTEST_TEXT = 8;
const LONGEST_URL = 2000;

/**
 * Lays a message out as JSON of at most `maxBytes`. Every fact and `DIGEST_LINES` items stay. The longest texts
 * are shortened first, and then the items lose their own links.
 */
export function fit(message: Message, maxBytes: number, layOut: (fitted: Fitted) => object): string {
  let json = "";
  for (const linksItems of [true, false]) {
    const shortest = linksItems ? SHORTEST_LINKED : SHORTEST_TEXT;
    for (let length = LONGEST_TEXT; length >= shortest; length = Math.floor(length * 0.9)) {
      json = JSON.stringify(layOut(cut(message, length, linksItems)));
      if (Buffer.byteLength(json) <= maxBytes) return json;
    }
  }
  return json;
}

function cut({ title, facts, links, items }: Message, length: number, linksItems: boolean): Fitted {
  const isUsable = (url: string | null): boolean => url !== null && Buffer.byteLength(url) <= LONGEST_URL;
  return {
    title: shorten(title, Math.max(length, SHORTEST_TITLE)),
    facts: facts.map(({ label, text }) => ({ label, text: shorten(text, length) })),
    links: links.filter(({ url }) => isUsable(url)),
    items: items.slice(0, DIGEST_LINES).map(({ text, url }) => ({
      text: shorten(text, length),
      url: linksItems && isUsable(url) ? url : null,
    })),
    rest: items.length > DIGEST_LINES ? `and ${items.length - DIGEST_LINES} more` : undefined,
  };
}

/** For a limit in characters, where the service does not say how it counts them. */
export function withinBytes(text: string, maxBytes: number): string {
  let kept = shorten(text, maxBytes);
  for (let length = kept.length; Buffer.byteLength(kept) > maxBytes; length--) kept = shorten(text, length);
  return kept;
}
