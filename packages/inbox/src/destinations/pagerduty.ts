import { hash } from "node:crypto";
import { z } from "zod";
import type { Destination, Message } from "./destination.js";
import { fit, withinBytes } from "./fit.js";
import { inert } from "./inert.js";
import { POST_TIMEOUT_MS, post } from "./post.js";
import { httpsUrl } from "./settings.js";

const SEVERITIES = ["critical", "error", "warning", "info"] as const;

/** A PagerDuty service, through its Events API v2. */
export interface PagerDutySettings {
  /** The integration key. */
  key: string;
  /** By default `error`. */
  severity?: (typeof SEVERITIES)[number];
  /** For an account in the EU, `https://events.eu.pagerduty.com/v2/enqueue`. */
  url?: string;
}

const EVENTS_URL = "https://events.pagerduty.com/v2/enqueue";
const MAX_BYTES = 512_000;
const MAX_SUMMARY = 1024;
const MAX_FIELD = 255;

export const pagerDutySettings: z.ZodType<PagerDutySettings> = z.strictObject({
  key: z
    .string()
    .regex(/^[A-Za-z\d]{32}$/, "must be an integration key of 32 letters and digits, not an API key"),
  severity: z.enum(SEVERITIES).optional(),
  url: httpsUrl.optional(),
});

export function pagerDuty(settings: PagerDutySettings): Destination {
  const url = new URL(settings.url ?? EVENTS_URL);
  return {
    label: `PagerDuty at ${url.host}`,
    timeoutMs: POST_TIMEOUT_MS,
    keepsIncidents: true,
    account: `pagerduty:${hash("sha256", settings.key).slice(0, 12)}`,
    send: (message) => post(url, eventOf(message, settings)),
  };
}

/** PagerDuty passes its texts on to chats and mail, so all are made inert. */
function eventOf(message: Message, { key, severity = "error" }: PagerDutySettings): string {
  const { event, time, about, id, incident = id } = message;
  const dedupKey = Buffer.byteLength(incident) > MAX_FIELD ? hash("sha256", incident) : incident;
  const head = { routing_key: key, dedup_key: dedupKey };
  if (event === "resolved") return JSON.stringify({ ...head, event_action: "resolve" });
  const field = (text: string | null): string | undefined =>
    text ? withinBytes(inert(text), MAX_FIELD) : undefined;
  return fit(message, MAX_BYTES, ({ title, facts, items, rest, links }) => {
    const causes = [...items.map(({ text }) => inert(text)), ...(rest ? [rest] : [])];
    return {
      ...head,
      event_action: "trigger",
      client: "Failform",
      client_url: links[0]?.url,
      links: links.map(({ label, url }) => ({ href: url, text: label })),
      payload: {
        summary: withinBytes(inert(title), MAX_SUMMARY),
        severity,
        timestamp: time,
        source: field(about.source) ?? "failform",
        group: field(about.environment),
        class: field(about.name),
        custom_details: { ...detailsOf(facts), ...(causes.length > 0 && { Causes: causes }) },
      },
    };
  });
}

function detailsOf(facts: Message["facts"]): Record<string, string> {
  const details = new Map<string, string>();
  for (const { label, text } of facts) {
    const earlier = details.get(label);
    details.set(label, earlier === undefined ? inert(text) : `${earlier}; ${inert(text)}`);
  }
  return Object.fromEntries(details);
}
