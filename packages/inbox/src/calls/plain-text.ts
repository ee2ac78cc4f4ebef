import { DIGEST_LINES, type Message } from "../destinations/destination.js";
import { inert } from "../destinations/inert.js";

/** The `text` of a plain webhook, which chat services show. */
export function plainText({ title, facts, links, items }: Omit<Message, "payload">): string {
  const unnamed = items.length - DIGEST_LINES;
  return [
    asText(title),
    ...facts.map(({ label, text }) => `${label}: ${asText(text)}`),
    ...items.slice(0, DIGEST_LINES).map(({ text, url }) => `- ${asText(text)}${url ? ` ${url}` : ""}`),
    ...(unnamed > 0 ? [`and ${unnamed} more`] : []),
    ...links.map(({ label, url }) => `${label}: ${url}`),
  ].join("\n");
}

/** They would read <!channel> or <link|label> as markup. */
function asText(text: string): string {
  return inert(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
