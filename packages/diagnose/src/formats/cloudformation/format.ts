import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import { anyOf } from "../../patterns.js";
import type { Format } from "../format.js";
import { WEIGHT } from "../shared/weights.js";
import { objectAt, rowAt, type StackEvent } from "./events.js";

const FOLLOWS = anyOf({
  none: /^\W*$|^None$/,
  canceled: /Resource (?:creation|update) cancell?ed/,
  stack: /The following resource\(s\) failed|Embedded stack \S+ was not successfully/,
});
const REQUEST_IDS =
  /[,;] (?:Extended |S3 Extended )?Request ID: [^,;)]*|; Proxy: null| \(SDK Attempt Count: \d+\)/g;
const HANDLER =
  /^Resource handler returned message: "?(.*?)"?(?: ?\(RequestToken: [^,]*, HandlerErrorCode: (\w+)\))?$/;
// The CDK prints a stack trace below an event.
const MAX_GAP = 30;
const MAX_LINES = 3000;

/** The events of a CloudFormation stack, as the AWS CLI, the console, the CDK, SAM, Serverless or eksctl list them. */
export const cloudFormation: Format = {
  marks: ["CREATE_FAILED", "UPDATE_FAILED", "DELETE_FAILED", "IMPORT_FAILED"],
  blockAt(log, index) {
    const marked = eventAt(log, index);
    if (!marked) return undefined;
    const events = [...eventsFrom(log, index, -1).reverse(), marked, ...eventsFrom(log, index, 1)];
    const failed = inOrder(events).filter(({ status }) => status.endsWith("FAILED"));
    const reasoned = failed.filter(({ reason }) => !FOLLOWS.test(reason));
    // What could not be deleted while rolling back is not why it rolled back.
    const first = reasoned.find(({ status }) => !/^DELETE|ROLLBACK/.test(status)) ?? reasoned[0];
    const { index: at } = first ?? marked;
    const weight = first ? WEIGHT.reason : WEIGHT.weak;
    const read = (): Finding => readEvent(first ?? failed.find(({ reason }) => reason.length > 30) ?? marked);
    return {
      start: events[0]?.index ?? index,
      end: events.at(-1)?.end ?? marked.end,
      failure: { index: at, weight, read },
    };
  },
};

function eventAt(log: Log, index: number): StackEvent | undefined {
  return objectAt(log, index) ?? rowAt(log, index);
}

function eventsFrom(log: Log, from: number, way: 1 | -1): StackEvent[] {
  const events: StackEvent[] = [];
  for (let at = from + way, gap = 0; gap < MAX_GAP && Math.abs(at - from) < MAX_LINES; at += way, gap++) {
    const event = eventAt(log, at);
    if (!event) continue;
    events.push(event);
    gap = 0;
  }
  return events;
}

/** Oldest first. The console, the API and eksctl give the newest first, and so the rollback above its cause. */
function inOrder(events: StackEvent[]): StackEvent[] {
  const [first, last] = [events[0]?.time, events.at(-1)?.time];
  const rollback = events.findLastIndex(({ status }) => status.includes("ROLLBACK"));
  const cause = events.findLastIndex(({ status }) => /^(?:CREATE|UPDATE)_FAILED/.test(status));
  const isNewestFirst =
    (first && last && first > last) ||
    (rollback >= 0 && rollback < cause && !(first && last && first < last));
  return isNewestFirst ? events.toReversed() : events;
}

function readEvent({ resource, status, reason }: StackEvent): Finding {
  const heading = `${resource} ${status}`.trim();
  if (!/\w/.test(reason)) return { message: heading };
  const [, said = reason, code] = HANDLER.exec(reason.slice(0, 4000)) ?? [];
  return {
    message: heading,
    cause: {
      message: said.replace(REQUEST_IDS, ""),
      inFull: `${resource} ${reason}`,
      details: code ? { handlerErrorCode: code } : undefined,
    },
  };
}
