import type { Destination } from "./destination.js";
import { POST_TIMEOUT_MS, post } from "./post.js";

export function webhook(settings: { url: string }): Destination {
  const url = new URL(settings.url);
  return {
    label: `the webhook at ${url.host}`,
    timeoutMs: POST_TIMEOUT_MS,
    send: ({ payload }) => post(url, JSON.stringify(payload)),
  };
}
