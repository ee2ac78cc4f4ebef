// Sentry's envelope: a line of JSON, and then items. Each is a line of JSON and a payload, which has the stated
// length or else ends with its line.
import { parseJson } from "@failform/runtime/json";
import { toText } from "@failform/runtime/text";
import { isObject, type Rejection } from "../../ingest/incoming.js";
import type { Refusal } from "../../ingest/parts.js";

interface SentryEnvelope {
  header: Record<string, unknown>;
  items: (Item | Rejection)[];
}

interface Item {
  type: string;
  payload: Buffer;
}

const MAX_HEADER_BYTES = 2 ** 16;
const MAX_ITEM_HEADER_BYTES = 2 ** 12;
const MAX_ITEMS = 1000;
const [LINE_FEED, CARRIAGE_RETURN] = [10, 13];

export function headerOf(body: Buffer): Record<string, unknown> | undefined {
  return objectIn(body.subarray(0, endOfLine(body, 0)), MAX_HEADER_BYTES);
}

export function readEnvelope(body: Buffer): SentryEnvelope | Refusal {
  const header = headerOf(body);
  if (!header)
    return {
      status: 400,
      detail: `an envelope must begin with a line of JSON, of at most ${MAX_HEADER_BYTES} bytes`,
    };
  const items: SentryEnvelope["items"] = [];
  // After a malformed item, lines are passed over until one is the header of an event.
  let isLost = false;
  for (let at = endOfLine(body, 0) + 1, steps = 0; at < body.length; steps++) {
    if (steps === MAX_ITEMS) {
      if (isLost) break;
      return { status: 413, detail: `an envelope holds at most ${MAX_ITEMS} items` };
    }
    const line = body.subarray(at, endOfLine(body, at));
    at += line.length + 1;
    const { type, length } = objectIn(line, MAX_ITEM_HEADER_BYTES) ?? {};
    if (isLost ? type !== "event" : isBlank(line)) continue;
    const end = typeof type === "string" ? endOfPayload(body, at, length) : undefined;
    isLost = end === undefined;
    if (typeof type !== "string")
      items.push({ detail: "an item's header is not a line of JSON with a type" });
    else if (end === undefined) items.push({ detail: "an item does not end where its length says" });
    else items.push({ type, payload: body.subarray(at, end) });
    if (end !== undefined) at = endOfLine(body, end) + 1;
  }
  return { header, items };
}

function endOfPayload(body: Buffer, start: number, length: unknown): number | undefined {
  if (length === undefined || length === null) return endOfLine(body, start);
  if (typeof length !== "number" || !Number.isInteger(length) || length < 0) return undefined;
  const end = Math.min(start, body.length) + length;
  return end === body.length || body[end] === LINE_FEED || body[end] === CARRIAGE_RETURN ? end : undefined;
}

function endOfLine(body: Buffer, start: number): number {
  const end = body.indexOf(LINE_FEED, start);
  return end < 0 ? body.length : end;
}

function isBlank(line: Buffer): boolean {
  return line.length <= MAX_ITEM_HEADER_BYTES && toText(line).trim() === "";
}

function objectIn(line: Buffer, maxBytes: number): Record<string, unknown> | undefined {
  const value = line.length <= maxBytes ? parseJson(toText(line)) : undefined;
  return isObject(value) ? value : undefined;
}
