import { DIGEST_LINES, type Message } from "../destinations/destination.js";
import { forChat } from "../destinations/inert.js";

/** The `text` of a plain webhook, which chat services show. */
export function plainText({ title, facts, links, items }: Omit<Message, "payload">): string {
  const unnamed = items.length - DIGEST_LINES;
  return [
    forChat(title),
    ...facts.map(({ label, text }) => `${label}: ${forChat(text)}`),
    ...items.slice(0, DIGEST_LINES).map(({ text, url }) => `- ${forChat(text)}${url ? ` ${url}` : ""}`),
    ...(unnamed > 0 ? [`and ${unnamed} more`] : []),
    ...links.map(({ label, url }) => `${label}: ${url}`),
  ].join("\n");
}
