// Where a description starts and ends. It has no closing line, and a paste may begin anywhere in it.
import type { Log } from "../../../lines/log.js";
import { isHeader, rowIn } from "../events/row.js";
import { indentOf, isElision, isPrompt, textAt } from "../lines.js";
import { isConditionRow } from "./conditions.js";
import { endOfMessage, fieldIn, MAX_MESSAGE_LINES } from "./fields.js";

const KEYS = new Set(
  `Name,Namespace,Priority,Service Account,Node,Start Time,Labels,Annotations,Status,Reason,Message,IP,IPs,Controlled By,
  Init Containers,Containers,Container ID,Image,Image ID,Port,Ports,Host Port,Command,Args,State,Last State,Exit Code,
  Started,Finished,Ready,Restart Count,Limits,Requests,Liveness,Readiness,Startup,Environment,Mounts,Conditions,Volumes,
  QoS Class,Node-Selectors,Tolerations,API Version,Kind,Metadata,Spec,Type,Phase,Last Transition Time,Last Update Time,
  Observed Generation,CreationTimestamp,Selector,Replicas,Pod Template,NewReplicaSet,StorageClass,Finalizers,Capacity,
  Used By,Roles,Taints,Addresses,Allocatable,System Info,Allocated resources,Termination Grace Period`.split(
    /,\s*/,
  ),
);
const AFTER_NAME = /^(?:Labels|Priority|Node|Selector|CreationTimestamp|StorageClass|Service Account|Roles)$/;
// What is indented in a description, in case it no longer is: a key, a label, a mount, a flag or a share.
const DETAIL = /^(?:[\w ./-]{1,80}:(?:\s|$)|[\w./-]+[=:]\S|\/\S|--?[\w-]|\S+$)|\(\d{1,4}%\)/;
const TOLERATION = /^\S*(?::No(?:Execute|Schedule)|op=Exists)\b/;
const MAX_LINES = 2000;
/** How many lines that are none of these may stand between two fields. */
const MAX_STRANGERS = 6;

/** The first line of the description that `index` is in. */
export function startOf(log: Log, index: number): number {
  let start = index;
  let strangers = 0;
  for (let at = index; at >= Math.max(0, index - MAX_LINES) && strangers <= MAX_MESSAGE_LINES; at--) {
    const text = textAt(log, at);
    if (at < index && (isPrompt(text) || isEventLine(text))) break;
    if (!isAnchor(text)) {
      strangers += isDetail(log, at) ? 0 : 1;
      continue;
    }
    const isMessage = fieldIn(text).key === "Message" && endOfMessage(log, at, start + 1) === start;
    if (strangers > MAX_STRANGERS && !isMessage) break;
    [start, strangers] = [at, 0];
    if (isTitle(log, at)) break;
  }
  const isContainer = /^(?:Container ID|Image)$/.test(fieldIn(textAt(log, start)).key);
  return isContainer && /^\s*[a-z\d-]+:$/.test(textAt(log, start - 1)) ? start - 1 : start;
}

/** The line after the last field. `hasEvents`: a table of events starts there. */
export function endOf(log: Log, start: number, limit: number): { end: number; hasEvents: boolean } {
  let end = start;
  let strangers = 0;
  for (let at = start; at < Math.min(limit, start + 2 * MAX_LINES) && strangers <= MAX_STRANGERS; at++) {
    const text = textAt(log, at);
    const { key } = fieldIn(text);
    if (key === "Events") return { end: at + 1, hasEvents: true };
    if (isEventLine(text)) return { end: at, hasEvents: true };
    if (isPrompt(text) || (at > start && isTitle(log, at))) break;
    if (key === "Message") at = Math.min(limit, endOfLoneMessage(log, at)) - 1;
    if (isAnchor(text) || (at === end && (indentOf(text) > 0 || TOLERATION.test(text))))
      [end, strangers] = [at + 1, 0];
    else if (!isDetail(log, at)) strangers++;
  }
  return { end, hasEvents: false };
}

/** If no field follows a message, nothing shows that the lines below are a part of it. */
function endOfLoneMessage(log: Log, index: number): number {
  const end = endOfMessage(log, index, Math.min(log.length, index + MAX_MESSAGE_LINES) + 1);
  const { key } = fieldIn(textAt(log, end));
  return KEYS.has(key) || key === "Events" ? end : index + 1;
}

function isTitle(log: Log, index: number): boolean {
  const { key, indent } = fieldIn(textAt(log, index));
  if (key !== "Name") return false;
  const below = [1, 2, 3].map((offset) => fieldIn(textAt(log, index + offset)));
  return below.some((field) => AFTER_NAME.test(field.key) && Math.abs(field.indent - indent) <= 1);
}

function isEventLine(text: string): boolean {
  const line = text.trim();
  return (
    line.startsWith("Events:") ||
    (/^Type\s+Reason|^First ?Seen/.test(line) && isHeader(line)) ||
    rowIn(line) !== undefined
  );
}

function isAnchor(text: string): boolean {
  return KEYS.has(fieldIn(text).key) || isConditionRow(text);
}

function isDetail(log: Log, index: number): boolean {
  const text = textAt(log, index);
  if (log.at(index).severity) return false;
  return indentOf(text) !== 0 || isElision(text) || DETAIL.test(text);
}
