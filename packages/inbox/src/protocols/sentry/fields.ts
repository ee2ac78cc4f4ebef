// The fields of an event that SDKs of different ages name or shape differently.
import { field } from "@failform/runtime/json";
import { isObject } from "../../ingest/incoming.js";
import { listOf, textOf } from "../../ingest/json.js";

export type SentryEvent = Record<string, unknown>;

/** The oldest first. */
export function exceptionsIn(event: SentryEvent): Record<string, unknown>[] {
  return valuesOf(event.exception ?? event["sentry.interfaces.Exception"]);
}

/** `{values: [...]}`, a bare list, or one alone. */
export function valuesOf(given: unknown): Record<string, unknown>[] {
  const values = isObject(given) ? (given.values ?? [given]) : given;
  return listOf(values).filter(isObject);
}

export function transactionOf(event: SentryEvent): string | undefined {
  return textOf(event.transaction) ?? textOf(event.culprit);
}

/** Tags are a map, or a list of pairs. */
export function tagOf({ tags }: SentryEvent, name: string): string | undefined {
  if (!Array.isArray(tags)) return textOf(field(tags, name));
  return textOf(listOf(tags.find((pair) => listOf(pair)[0] === name))[1]);
}
