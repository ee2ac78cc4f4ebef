// Finds the objects and events in a parsed document, or in a fragment of one.
import { at, entriesOf, listAt, textAt, truthOf } from "@failform/kube-rules/health/fields";
import type { Event } from "@failform/kube-rules/objects";
import { isObject, type JsonObject } from "../../../lines/json.js";
import { UNSEEN } from "./parse.js";

export interface Contents {
  objects: JsonObject[];
  events: Event[];
}

const STATUS_FIELDS = ["conditions", "containerStatuses", "initContainerStatuses"];
const MAX_DEPTH = 12;

export function contentsOf(value: unknown): Contents {
  const contents: Contents = { objects: [], events: [] };
  const status: JsonObject = {};
  const addTo = (list: string, item: unknown): void => {
    const items = listAt(status, list);
    items.push(item);
    status[list] = items;
  };
  const visit = (node: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) return;
    for (const item of [...listAt(node), ...listAt(node, "items")]) visit(item, depth + 1);
    if (!isObject(node)) return;
    const { [UNSEEN]: unseen, ...own } = node;
    visit(unseen, depth + 1);
    if (at(own, "involvedObject") ?? at(own, "regarding")) contents.events.push(eventOf(own));
    else if (isApiObject(own)) contents.objects.push(withConditions(own));
    else if (isCondition(own)) addTo("conditions", own);
    else if (isContainerStatus(own)) addTo("containerStatuses", own);
    else if (isState(own)) addTo("containerStatuses", { state: own });
    else if (isStatus(own) || (unseen && entriesOf(status).length > 0)) Object.assign(status, own);
  };
  visit(value, 0);
  if (entriesOf(status).length > 0) contents.objects.push(withConditions({ status }));
  return contents;
}

function isApiObject(node: JsonObject): boolean {
  const hasKind =
    textAt(node, "kind") !== "" && (isObject(node.metadata) || textAt(node, "apiVersion") !== "");
  return isObject(node.status) && (hasKind || isStatus(node.status));
}

function isStatus(node: unknown): boolean {
  const isEvicted = textAt(node, "reason") === "Evicted";
  const hasItems = (list: string): boolean =>
    listAt(node, list).some((item) => isCondition(item) || isContainerStatus(item));
  const hasPhase = (part: unknown): boolean =>
    /^[A-Z]/.test(textAt(part, "phase")) && textAt(part, "message") !== "";
  // A route has conditions for each of its parents.
  const hasParts = entriesOf(node).some(
    ([name]) =>
      name !== "items" && listAt(node, name).some((part) => listAt(part, "conditions").some(isCondition)),
  );
  return (
    isEvicted ||
    hasParts ||
    STATUS_FIELDS.some(hasItems) ||
    hasPhase(node) ||
    hasPhase(at(node, "operationState"))
  );
}

function isCondition(node: unknown): boolean {
  const status = at(node, "status");
  const hasTime = at(node, "lastTransitionTime") !== undefined;
  return (
    textAt(node, "type") !== "" &&
    (status === undefined ? hasTime : status === "Unknown" || truthOf(status) !== undefined)
  );
}

function isContainerStatus(node: unknown): boolean {
  return isState(at(node, "state")) || isState(at(node, "lastState"));
}

function isState(node: unknown): boolean {
  return [
    at(node, "waiting", "reason"),
    at(node, "terminated", "exitCode"),
    at(node, "running", "startedAt"),
  ].some((value) => value !== undefined);
}

/** Without its quotes, a condition's status is read as a boolean. */
function withConditions(object: JsonObject): JsonObject {
  for (const condition of listAt(object, "status", "conditions").filter(isObject)) {
    if (typeof condition.status === "boolean") condition.status = condition.status ? "True" : "False";
  }
  return object;
}

/** From either API of events. */
function eventOf(node: JsonObject): Event {
  const first = (...paths: string[][]): string | undefined =>
    paths.map((path) => textAt(node, ...path)).find(Boolean);
  const about = (name: string): string | undefined => first(["involvedObject", name], ["regarding", name]);
  return {
    type: first(["type"]),
    reason: first(["reason"]),
    message: first(["message"], ["note"]),
    firstTimestamp: first(["firstTimestamp"], ["deprecatedFirstTimestamp"], ["eventTime"]),
    lastTimestamp: first(
      ["series", "lastObservedTime"],
      ["lastTimestamp"],
      ["deprecatedLastTimestamp"],
      ["eventTime"],
    ),
    involvedObject: { kind: about("kind"), name: about("name"), namespace: about("namespace") },
    metadata: {},
  };
}
