// A custom resource may hold anything, so each field is checked as it is read.
import { field } from "@failform/runtime/json";
import { timeOf } from "../objects.js";
import type { Statement } from "./verdict.js";

export interface StatusCondition extends Statement {
  type: string;
  /** Undefined for "Unknown". */
  holds: boolean | undefined;
  /** In lower case. */
  severity: string;
  observedGeneration: number | undefined;
}

const TRUTH = new Map([
  ["true", true],
  ["false", false],
]);

export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce(field, value);
}

export function textAt(value: unknown, ...path: string[]): string {
  const text = at(value, ...path);
  return typeof text === "string" ? text.trim() : "";
}

/** Also from a string of digits. */
export function numberAt(value: unknown, ...path: string[]): number | undefined {
  const found = at(value, ...path);
  if (typeof found === "number") return found;
  return typeof found === "string" && /^\d+$/.test(found) ? Number(found) : undefined;
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const list = at(value, ...path);
  return Array.isArray(list) ? list : [];
}

export function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

/** From a boolean, or its name in any case. */
export function truthOf(value: unknown): boolean | undefined {
  if (typeof value === "boolean") return value;
  return typeof value === "string" ? TRUTH.get(value.toLowerCase()) : undefined;
}

export function statementIn(holder: unknown): Statement {
  const time = field(holder, "lastTransitionTime");
  return {
    reason: textAt(holder, "reason"),
    message: textAt(holder, "message"),
    since: (time instanceof Date ? time.getTime() : timeOf(textAt(time))) || undefined,
  };
}

export function conditionsIn(list: unknown[]): StatusCondition[] {
  return list
    .map((each) => ({
      ...statementIn(each),
      type: textAt(each, "type"),
      holds: truthOf(field(each, "status")),
      severity: textAt(each, "severity").toLowerCase(),
      // Go writes 0 for one that was never set.
      observedGeneration: numberAt(each, "observedGeneration") || undefined,
    }))
    .filter(({ type }) => type);
}

/** The object's condition of that type, if it is true, or false. */
export function conditionAt(object: unknown, type: string, holds = true): StatusCondition | undefined {
  return conditionsOf(object).find((each) => each.type === type && each.holds === holds);
}

export function conditionsOf(object: unknown): StatusCondition[] {
  return conditionsIn(listAt(object, "status", "conditions"));
}

export function generationOf(object: unknown): number {
  return numberAt(object, "metadata", "generation") ?? 0;
}

/** For a kind whose controller always writes `observedGeneration`. */
export function isUnobserved(object: unknown): boolean {
  return (numberAt(object, "status", "observedGeneration") ?? 0) < generationOf(object);
}
