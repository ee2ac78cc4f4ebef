import type { Change, Recovery } from "@failform/error-envelope/schema";
import { sanitize, shorten } from "@failform/error-envelope/text";
import { attribute, attributesOf, idFor, type Origin } from "./origin.js";

/** What the caller knows of a recovery or a change. */
export interface EventOptions {
  /** What is well again, as its failures named it, or what was changed. */
  subject: string;
  /** What happened, in a line. */
  message: string;
  /** As for a report. */
  id?: string;
  /** More values to mask in this event. */
  secrets?: Iterable<string>;
}

/** The same for a change, which need not name a subject. */
export type ChangeOptions = Omit<EventOptions, "subject"> & Partial<Pick<EventOptions, "subject">>;

/** What is sent that is no failure. */
export type Event = (Recovery | Change) & { data: { message: string } };

const MAX_MESSAGE_LENGTH = 2000;

/** Nothing for a recovery that names no subject, which would say nothing. */
export function eventOf(
  kind: "recovery" | "change",
  origin: Origin,
  options: ChangeOptions,
): Event | undefined {
  const secrets = [...origin.secrets, ...(options.secrets ?? [])];
  const subject = attribute(options.subject, secrets);
  const message = shorten(sanitize(String(options.message ?? ""), secrets), MAX_MESSAGE_LENGTH).trim();
  const head = {
    specversion: "1.0",
    id: idFor(options.id, secrets, origin.warn),
    source: origin.source,
  } as const;
  const rest = {
    datacontenttype: "application/json",
    ...attributesOf(origin, secrets),
    data: { message: message || (kind === "change" ? "changed" : "recovered") },
  };
  if (kind === "change")
    return { ...head, type: "failform.change.v1", time: origin.clock.forChange(), subject, ...rest };
  if (!subject) return undefined;
  return { ...head, type: "failform.recovery.v1", time: origin.clock.forRecovery(), subject, ...rest };
}
