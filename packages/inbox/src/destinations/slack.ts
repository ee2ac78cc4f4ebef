import { shorten } from "@failform/error-envelope/text";
import { z } from "zod";
import type { Destination } from "./destination.js";
import { type Fitted, fit } from "./fit.js";
import { forChat } from "./inert.js";
import { POST_TIMEOUT_MS, post } from "./post.js";
import { httpsUrl } from "./settings.js";

/** A Slack channel's incoming webhook. */
export interface SlackSettings {
  url: string;
}

// Slack publishes no limit on all blocks together, and is known to refuse about 13,000 characters.
const MAX_BYTES = 12_000;
const NOTIFICATION_LENGTH = 200;

export const slackSettings: z.ZodType<SlackSettings> = z.strictObject({ url: httpsUrl });

export function slack(settings: SlackSettings): Destination {
  const url = new URL(settings.url);
  return {
    label: `Slack at ${url.host}`,
    timeoutMs: POST_TIMEOUT_MS,
    send: (message) => post(url, fit(message, MAX_BYTES, layOut)),
  };
}

/** In rich text, a mention or a link is an element of its own, and a text is never parsed for one. */
function layOut({ title, facts, items, rest, links }: Fitted): object {
  const sections = [
    [bold(title)],
    ...facts.map(({ label, text }) => [bold(label), plain(`: ${text}`)]),
    items.flatMap(({ text, url }, index) => [
      plain(`${index > 0 ? "\n" : ""}• ${text} `),
      ...(url ? [link("open", url)] : []),
    ]),
    rest ? [plain(rest)] : [],
    links.flatMap(({ label, url }, index) => [...(index > 0 ? [plain(" · ")] : []), link(label, url)]),
  ];
  return {
    text: forChat(shorten(title, NOTIFICATION_LENGTH)),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: sections
      .filter((elements) => elements.length > 0)
      .map((elements) => ({ type: "rich_text", elements: [{ type: "rich_text_section", elements }] })),
  };
}

function plain(text: string): object {
  return { type: "text", text };
}

function bold(text: string): object {
  return { type: "text", text, style: { bold: true } };
}

function link(text: string, url: string): object {
  return { type: "link", url, text };
}
