import { randomUUID } from "node:crypto";

export const PAGE = "https://inbox.example.com/#/causes/0123456789abcdef?environment=production";

/** All that a chat service or a mail reader might act on. */
export const MARKUP =
  "<!channel> <@U024BE7LH> @here <at>all</at> <https://evil.example|click> [click](https://evil.example) www.evil.example *bold* &amp;";

/** A character of each size in UTF-8, and those that JSON makes longer. */
export const SCRIPTS = ["x", "я", "語", "😀", '"', "&", "\u0001"];

export function message(fields = {}) {
  return {
    id: randomUUID(),
    event: "opened",
    time: "2026-03-01T02:03:04.000Z",
    title: "New cause in billing (production): DiskFull: no space left",
    facts: [{ label: "Hint", text: "free some space" }],
    links: [{ label: "Open the cause", url: PAGE }],
    items: [],
    about: { source: "billing", environment: "production", name: "DiskFull" },
    payload: { event: "cause.opened", text: "disque plein, 語" },
    ...fields,
  };
}

export function withMarkup() {
  return message({
    title: MARKUP,
    facts: [{ label: "Hint", text: MARKUP }],
    items: [{ text: MARKUP, url: PAGE }],
  });
}

/** As large as a message may be. Each item starts with its number. */
export function largest(character, { items = 1000, url = PAGE } = {}) {
  const text = (start, length) => start + character.repeat((length - start.length) / character.length);
  return message({
    title: text("", 1200),
    facts: Array.from({ length: 10 }, (_, index) => ({ label: `Fact ${index}`, text: text("", 1200) })),
    items: Array.from({ length: items }, (_, index) => ({ text: text(`#${index}:`, 300), url })),
    about: { source: text("", 300), environment: text("", 300), name: text("", 300) },
  });
}
