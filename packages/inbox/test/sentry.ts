// Requests in Sentry's protocol, written out.
import { randomUUID } from "node:crypto";
import { startInbox } from "./start.js";

export const newId = () => randomUUID().replaceAll("-", "");

export function event(fields = {}) {
  return { event_id: newId(), exception: { values: [{ type: "Error", value: "it broke" }] }, ...fields };
}

/** An item with its length stated. */
export function item(type, payload, header = {}) {
  const text = typeof payload === "string" ? payload : JSON.stringify(payload);
  return `${JSON.stringify({ type, length: Buffer.byteLength(text), ...header })}\n${text}`;
}

export function envelope(items, header = {}) {
  return [JSON.stringify(header), ...items].join("\n");
}

export async function startSentryInbox(options) {
  const inbox = await startInbox(options);
  const post = (body, headers = {}, path = "/api/1/envelope/") =>
    inbox.call(path, { method: "POST", body, headers });
  /** The report that an event with these fields becomes. */
  async function reportOf(fields, path = "/api/1/store/") {
    const answer = await post(JSON.stringify(event(fields)), {}, path);
    if (answer.http !== 200) throw new Error(answer.detail);
    return (await inbox.reports(`id=${answer.id}`))[0];
  }
  const metrics = async () => (await fetch(`${inbox.url}/metrics`)).text();
  const dsn = (service) =>
    `${inbox.url.replace("//", `//${options?.tokens?.send[0] ?? "key"}@`)}/${service}/1`;
  return { ...inbox, post, reportOf, metrics, dsn };
}

/** The names and messages down the `cause`s. */
export function chainOf(level) {
  return level ? [`${level.name}: ${level.message}`, ...chainOf(level.cause)] : [];
}
