import { type Envelope, Failure } from "@failform/error-envelope";
import type { Report } from "@failform/error-envelope/schema";

/** One kind of destination. To add one, write a `Transport` and add its scheme to the table in open.ts. */
export interface Transport {
  /** The most reports in one `send`. */
  batchSize: number;
  /** The credentials that it holds besides those in its URL, to be masked. */
  secrets?: string[];
  /** May reject, which counts as `unavailable`. */
  send(reports: Report[], signal: AbortSignal): Promise<Outcome>;
}

export type Outcome =
  /** Taken, but for `refusals.count` reports that will never be. */
  | { kind: "delivered"; refusals?: { count: number; reason: string }; waitMs?: number }
  /**
   * - `refused`: sending the same again cannot work.
   * - `choked`: the destination failed, perhaps because of one of these reports.
   * - `misconfigured`: nothing will be taken until someone mends a token or an address.
   * - `unavailable`: it may work later.
   */
  | { kind: "refused" | "choked" | "misconfigured" | "unavailable"; error: Envelope; waitMs?: number };

/** What may be stored and shown of a destination. */
export interface Address {
  /** Names its queue. It stays the same when a credential changes. */
  key: string;
  /** Without credentials or query. */
  url: string;
  /** Whether `url` is all that is needed to send there. */
  complete: boolean;
}

export interface Destination extends Address, Transport {
  secrets: string[];
}

export function invalidDestination(message: string, hint?: string): Failure {
  return new Failure("InvalidDestination", message, { phase: "report", fault: "user", hint });
}
