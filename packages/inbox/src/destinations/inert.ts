const ZERO_WIDTH_SPACE = "\u200b";
// Where a chat service or a mail reader sees the start of a mention or a link.
const LIVE = /(?<=(?<![\p{L}\p{N}])@)(?=\S)|(?<=:)(?=\/\/)|(?<=\])(?=\()|(?<=www)(?=\.)/giu;

/** For where nothing can mark text as plain. It looks the same, and is not taken for a mention or a link. */
export function inert(text: string): string {
  return text.replace(LIVE, ZERO_WIDTH_SPACE);
}

/** The same for a chat's `text`, in which <!channel> or <link|label> is markup too. */
export function forChat(text: string): string {
  return inert(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
