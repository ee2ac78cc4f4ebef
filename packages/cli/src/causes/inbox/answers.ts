// Enough to tell an inbox of this release from any other server, without loading the inbox's package.
import type { Cause, CauseInFull, Page } from "@failform/inbox";
import { field } from "@failform/runtime/json";

export function isCausePage(value: unknown): value is Page<Cause> {
  const [results, next] = [field(value, "results"), field(value, "next")];
  return Array.isArray(results) && results.every(isCause) && (next === null || typeof next === "string");
}

export function isCauseInFull(value: unknown): value is CauseInFull {
  return isCause(value) && hasLists(value, ["related", "notes", "history"]);
}

function isCause(value: unknown): value is Cause {
  const texts = ["fingerprint", "name", "message", "status", "lastSeen"].map((name) => field(value, name));
  return (
    texts.every((text) => typeof text === "string") &&
    hasLists(value, ["episodes", "changes", "sources", "environments"])
  );
}

function hasLists(value: unknown, names: string[]): boolean {
  return names.every((name) => Array.isArray(field(value, name)));
}
