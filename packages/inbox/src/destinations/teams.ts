import { z } from "zod";
import type { Destination } from "./destination.js";
import { type Fitted, fit } from "./fit.js";
import { POST_TIMEOUT_MS, post } from "./post.js";
import { httpsUrl } from "./settings.js";

/** The webhook of a workflow that posts to Microsoft Teams. */
export interface TeamsSettings {
  url: string;
}

// Of the 28 KB that Teams takes, some is left for what the workflow adds.
const MAX_BYTES = 24_000;
// Without the charset, Teams has been seen to count two bytes for each character.
const HEADERS = { "content-type": "application/json; charset=utf-8" };

export const teamsSettings: z.ZodType<TeamsSettings> = z.strictObject({ url: httpsUrl });

export function teams(settings: TeamsSettings): Destination {
  const url = new URL(settings.url);
  return {
    label: `Teams at ${url.host}`,
    timeoutMs: POST_TIMEOUT_MS,
    send: (message) => post(url, fit(message, MAX_BYTES, layOut), HEADERS),
  };
}

/** All text is in a `TextRun`, as a `TextBlock` and a `FactSet` read Markdown. */
function layOut({ title, facts, items, rest, links }: Fitted): object {
  const body = [
    line([run(title, { weight: "Bolder", size: "Medium" })]),
    ...facts.map(({ label, text }) => line([run(label, { weight: "Bolder" }), run(`: ${text}`)])),
    ...items.map(({ text, url }) => line([run(`• ${text} `), ...(url ? [link("open", url)] : [])])),
    ...(rest ? [line([run(rest)])] : []),
  ];
  const content = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.2",
    msteams: { width: "Full" },
    body,
    actions: links.map(({ label, url }) => ({ type: "Action.OpenUrl", title: label, url })),
  };
  return {
    type: "message",
    attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", contentUrl: null, content }],
  };
}

function line(inlines: object[]): object {
  return { type: "RichTextBlock", spacing: "Small", inlines };
}

function run(text: string, more: object = {}): object {
  return { type: "TextRun", text, ...more };
}

function link(text: string, url: string): object {
  return run(text, { selectAction: { type: "Action.OpenUrl", url } });
}
