// One row of a table of events. Pastes lose their alignment, so the columns are told by what they hold.
import { pattern } from "../../../patterns.js";
import { AGE, ageMs } from "../age.js";

export interface Row {
  type: string;
  reason: string;
  message: string;
  /** How long ago it was last seen, and first. */
  lastMs?: number;
  firstMs?: number;
  /** Absent in `describe`. */
  object?: { kind?: string; name?: string; namespace?: string };
}

const SEEN = pattern`(?<last>${AGE})(?: +\(x\d+ over (?<first>${AGE})\))?`;
const WHAT = /(?<type>Normal|Warning)\s+(?<reason>[A-Za-z][\w./-]*(?: \w+){0,4}?)/;
const NAMESPACE = /(?:(?<namespace>[a-z][a-z\d-]*)\s+)?/;
const OBJECT = /(?<kind>[A-Za-z][\w.]*)\/(?<name>\S+)/;
const KIND =
  /(?<kind>Pod|Node|Service|Ingress|Deployment|Endpoints|\w+(?:Set|Claim|Volume|Autoscaler)|\w*Job)/;
const PART = /(?:(?:spec\.\w+\{\S*\}|implicitly required container \w+)\s+)?/;
// `kubelet`, `kubelet, node-1` or `{kubelet node-1}`. It may be empty, so a plain word needs a column's gap after it.
const SOURCE = /\{[^}]{1,200}\}|[\w./-]+, \S+|\S+(?=\s\s|\t)|[a-z]\w*(?:[./-]\w+)+|kubelet/;
const COMPONENT = /(?:kubelet|default-scheduler|[a-z-]+-controller)(?:, [\w.-]+)?/;
const PLAIN_SOURCE = /[\w./-]+(?:, [\w.-]+)?|\{[^}]{1,200}\}/;

const LAYOUTS = {
  describe: pattern`^${WHAT}\s+${SEEN}\s+(?:(?:${SOURCE})\s+)?`,
  get: pattern`^${NAMESPACE}${SEEN}\s+${WHAT}\s+${OBJECT}\s+`,
  // Before 1.14, and before 1.12.
  getWithKind: pattern`^${NAMESPACE}${SEEN}\s+${WHAT}\s+${KIND}\s+`,
  oldGet: pattern`^${NAMESPACE}(?<last>${AGE})\s+(?<first>${AGE})\s+\d+\s+(?<name>\S+)\s+(?<kind>[A-Z]\w+)\s+${PART}${WHAT}\s+${PLAIN_SOURCE}\s+`,
  // Before 1.8.
  oldDescribe: pattern`^(?<first>${AGE})\s+(?<last>${AGE})\s+\d+\s+(?:${PLAIN_SOURCE}\s+)?${PART}${WHAT}\s+`,
  // The ages were cut off, or left out.
  withoutAge: pattern`^${WHAT}\s+(?:${OBJECT}|${COMPONENT})\s+`,
};
// What `-o wide` puts before the message, and after it.
const WIDE_START = pattern`^${PART}(?:(?:${SOURCE})\s+)?`;
const WIDE_END = pattern`\s(?<first>${AGE})\s+\d+\s+\S+\.[\da-f]{12,16}$`;
const HEADER =
  /^(?:Type\s+Reason\s|First ?Seen\s+Last ?Seen\s|(?:NAMESPACE\s+)?LAST ?SEEN\s|-{3,}\s+-{3,}[\s-]*$)/i;
const HEAD_LENGTH = 700;
const TAIL_LENGTH = 320;

export function isHeader(text: string): boolean {
  return HEADER.test(text.trim().slice(0, HEAD_LENGTH));
}

export function rowIn(text: string): Row | undefined {
  if (!text.includes("Normal") && !text.includes("Warning")) return undefined;
  // Columns may be hundreds of spaces wide.
  const line = `${text.trim().replace(/\s{3,}/g, "  ")} `;
  const head = line.slice(0, HEAD_LENGTH);
  const match = Object.values(LAYOUTS)
    .map((layout) => layout.exec(head))
    .find(Boolean);
  if (!match) return undefined;
  const { type = "", reason = "", last, first, kind, name, namespace } = match.groups ?? {};
  const rest = line.slice(match[0].length).trim();
  const wide = kind ? WIDE_END.exec(rest.slice(-TAIL_LENGTH)) : null;
  return {
    type,
    reason,
    message: wide ? rest.slice(0, -wide[0].length).replace(WIDE_START, "").trim() : rest,
    lastMs: ageMs(last),
    firstMs: ageMs(wide?.groups?.first ?? first ?? last),
    // An old kubectl shows the event's own name, which is the object's with a suffix.
    object: kind ? { kind, name: name?.replace(/\.[\da-f]{16}$/, ""), namespace } : undefined,
  };
}
