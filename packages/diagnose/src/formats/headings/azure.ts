import type { Finding } from "../../finding/finding.js";
import type { JsonObject } from "../../lines/json.js";
import type { Log } from "../../lines/log.js";
import type { Format } from "../format.js";
import { readApiError } from "../json/api-error.js";
import { endOfRun, range } from "../shared/margin.js";
import { WEIGHT } from "../shared/weights.js";

interface Entry {
  start: number;
  end: number;
  code: string;
  message: string;
}

const CODE = /^Code: ([\w.]+)$/;
const NEXT_FIELD = /^(?:Code: |Target: |Exception Details:|Inner error:|Additional Information:|\(\w+\) |$)/;
const MESSAGE_LINES = 30;
const MAX_ENTRIES = 20;

/** The Azure CLI's `(Code) message`, which it repeats as fields, with the same for each error inside it. */
export const azureCli: Format = {
  marks: ["Code: "],
  blockAt(log, index) {
    const last = entryAt(log, index);
    if (!last) return undefined;
    const entries = [last];
    for (let first = last; entries.length < MAX_ENTRIES; ) {
      const at = log.find(first.start - 1, first.start - MESSAGE_LINES, ({ body }) => CODE.test(body));
      const above = at === undefined ? undefined : entryAt(log, at);
      if (!above || above.end + 1 < first.start) break;
      entries.unshift(above);
      first = above;
    }
    const [outer = last, ...inner] = entries;
    // In a traceback, the exception has the same words.
    if (inner.length === 0 && /^azure\.\S+: /.test(log.at(outer.start).body)) return undefined;
    const read = (): Finding => {
      const fields = ({ code, message }: Entry): JsonObject => ({ code, message });
      const top = { name: outer.code, message: outer.message };
      const found = readApiError({ ...fields(outer), details: inner.map(fields) }) ?? top;
      const root = { ...found, inFull: `ERROR: (${found.name}) ${found.message}` };
      return root.message.includes(top.message.replace(/\.$/, "")) ? root : { ...top, cause: root };
    };
    return {
      start: outer.start,
      end: last.end,
      failure: { index: outer.start, weight: WEIGHT.reason, read },
    };
  },
};

function entryAt(log: Log, index: number): Entry | undefined {
  const code = CODE.exec(log.at(index).body)?.[1];
  if (!code || !log.at(index + 1).body.startsWith("Message: ")) return undefined;
  const start = log.find(index - 1, index - MESSAGE_LINES, ({ text }) => text.includes(`(${code}) `));
  // The message has as many lines below as it had above.
  const lines = start === undefined ? 1 : index - start;
  const end = endOfRun(log, index + 2, lines - 1, (at) => !NEXT_FIELD.test(log.at(at).body));
  const message = range(index + 1, end).map((at) => log.at(at).body);
  return { start: start ?? index, end, code, message: message.join("\n").slice("Message: ".length) };
}
