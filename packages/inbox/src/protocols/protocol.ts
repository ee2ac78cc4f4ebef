import type { IncomingHttpHeaders } from "node:http";
import type { Rule } from "@failform/diagnose";
import type { Rejection } from "../ingest/incoming.js";
import type { Part, Refusal } from "../ingest/parts.js";

/** Another system's way of telling of failures. It only translates: all else is the same for every report. */
export interface Protocol {
  /** Its label in the metrics. */
  name: string;
  /** As Fastify writes routes. */
  paths: string[];
  /** The most that a body may hold, as sent and unpacked. */
  maxBytes: number;
  /** Pages send it too, so allowed origins and browser tokens may. It must then make nothing but reports. */
  isForBrowsers?: boolean;
  /** The send token, if it is not a bearer token. */
  tokenIn?(sent: Sent): string | undefined;
  /** Where it is looked for last. */
  tokenInBody?(body: Buffer): string | undefined;
  read(body: Buffer, sent: Sent, rules: readonly Rule[] | undefined): Iterable<Part>;
  /** After the commit. */
  answer(outcome: Outcome, sent: Sent): Answer;
  /** Without this, a refusal is problem details, and overload (429) is 503. Both have `Retry-After` already. */
  refusal?(refusal: Refusal, sent: Pick<Sent, "headers">): Answer;
}

/** A request, apart from its body. */
export interface Sent {
  headers: IncomingHttpHeaders;
  query: Record<string, unknown>;
  params: Record<string, string | undefined>;
}

export interface Outcome {
  /** Of the reports and events that the inbox now holds, new or not. */
  ids: string[];
  accepted: number;
  duplicates: number;
  /** The first of them. */
  rejected: Rejection[];
  rejections: number;
  /** If every item was rejected, why the first was. */
  problem: string | undefined;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  /** An object goes as JSON. */
  body: object | Uint8Array;
}
