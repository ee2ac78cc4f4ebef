import { createHmac } from "node:crypto";
import { z } from "zod";
import type { Destination } from "./destination.js";
import { POST_TIMEOUT_MS, post } from "./post.js";
import { httpUrl, listOf, type OneOrMore, oneOrMore } from "./settings.js";

/** A URL that takes each call as JSON. */
export interface WebhookSettings {
  url: string;
  /** `whsec_` and base64, to sign calls as Standard Webhooks says. Each of a list signs, for rotation. */
  secret?: OneOrMore<string>;
}

const PREFIX = "whsec_";

const secret = z
  .string()
  .refine(
    isSecret,
    `must be ${PREFIX} and then 24 to 64 bytes in base64, as from \`openssl rand -base64 32\``,
  );

export const webhookSettings: z.ZodType<WebhookSettings> = z.strictObject({
  url: httpUrl,
  secret: oneOrMore(secret).optional(),
});

export function webhook(settings: WebhookSettings): Destination {
  const url = new URL(settings.url);
  const keys = listOf(settings.secret ?? []).map(keyOf);
  return {
    label: `the webhook at ${url.host}`,
    timeoutMs: POST_TIMEOUT_MS,
    send({ id, payload }) {
      const body = JSON.stringify(payload);
      return post(url, body, keys.length > 0 ? sign(id, body, keys) : { "webhook-id": id });
    },
  };
}

function sign(id: string, body: string, keys: Buffer[]): Record<string, string> {
  // Of this try, as a receiver takes an old one for a replay.
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signatures = keys.map(
    (key) => `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`,
  );
  return { "webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": signatures.join(" ") };
}

function keyOf(text: string): Buffer {
  return Buffer.from(text.slice(PREFIX.length), "base64");
}

function isSecret(text: string): boolean {
  const key = keyOf(text);
  // Node.js skips what is not base64, and the receiver would then hold another key.
  return text === PREFIX + key.toString("base64") && key.length >= 24 && key.length <= 64;
}
