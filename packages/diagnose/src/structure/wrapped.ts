import { type Finding, named } from "../finding/finding.js";
import { REASON } from "../rank/signals/reason.js";

const RPC = /rpc error: code = (\w+) desc = /;
// A label says whose message follows, and is no level of its own.
const LABEL =
  /^(?:\S*|line \d+|(?:fatal|internal|runtime|syntax|parse) error|Error (?:response )?from .*|\S+ nodes are available|dial tcp.*|exec .*)$/i;
// Helm's, which is too little for a level of its own.
const SHOUTED = /^(?:Error: )?[A-Z]+ FAILED$/;
// What was being done, even if it has a word of objection, as in "failed to remove expired leases".
const WRAPS =
  /^(?:\S+: )?(?:failed to|unable to|could not|cannot|error \w+ing) (?!.* (?:is|are|was|has|for \w+$))/i;
// A field of the log line, as in nginx's ", client: 192.0.2.1".
const ENDS_IN_KEY = /, \w+$/;
// A quoted name, a path or an address.
const NAMES_THING = /["'`(]\S+["'`)]|\w[/.]\w/;
const HAS_VERB = / (?:is|are|was|were|has|have) /;
const SENTENCE_WORDS = 6;
const PLACE = /^line \d+,? col/;
const COMPARISON = /\b(?:expected|actual|got|want|but was)\b/i;
const SYSTEM_ERROR =
  /^(?:no such |no space |operation not |context |too many |resource temp|device or |inappropriate )/i;
const BRACKETS: Partial<Record<string, number>> = { "(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1 };

/**
 * The levels of a Go-style `a: b: c` message, outermost first. The last keeps its subject, as in
 * `open /etc/app: permission denied`, and everything from `causeAt` on.
 */
export function unwrap(message: string, causeAt = -1, onlyRpc = false): Finding[] {
  const [head = "", ...layers] = message.split(RPC);
  const levels: Finding[] = [];
  let offset = 0;
  const add = (text: string, code: string | undefined, isLast: boolean): void => {
    offset = message.indexOf(text, offset);
    const limit = causeAt < 0 ? text.length : causeAt - offset;
    const parts = onlyRpc ? [text] : split(text, limit, isLast, layers.length > 0);
    parts.forEach((part, at) => {
      const rpc = code && at === 0 ? { ...named("RpcError"), code } : {};
      const words = part.replace(/[: ]{1,3}$/, "");
      if ((code && at === 0) || isLast || !LABEL.test(words))
        levels.push({ ...rpc, message: words || `${code}` });
    });
  };
  add(head, undefined, layers.length === 0);
  for (let at = 0; at < layers.length; at += 2)
    add(layers[at + 1] ?? "", layers[at], at === layers.length - 2);
  return levels;
}

function split(text: string, limit: number, isLast: boolean, isChain: boolean): string[] {
  const colons = separators(text);
  if ((colons.length < 2 && !isChain) || COMPARISON.test(text)) return [text];
  const starts = [0];
  for (const [at, colon] of colons.entries()) {
    const segment = text.slice(colons[at - 1] ?? 0, colon - 2);
    // Once a part says what is wrong, the rest is its detail.
    if (colon > limit || isStatement(segment)) break;
    if (![LABEL, SHOUTED, ENDS_IN_KEY].some((label) => label.test(segment))) starts.push(colon);
  }
  while (isLast && starts.length > 1 && !standsAlone(text.slice(starts.at(-1)))) starts.pop();
  const parts = starts.map((start, at) => text.slice(start, starts[at + 1]));
  const [root = text, ...above] = parts.toReversed();
  // A summary shows the top and the root alone, and one of them must say which thing it was.
  const isThingBetween = !NAMES_THING.test(root) && above.slice(0, -1).some((part) => NAMES_THING.test(part));
  return isLast && isThingBetween ? [text.slice(0, -root.length), root] : parts;
}

function isStatement(segment: string): boolean {
  if (WRAPS.test(segment)) return false;
  return REASON.test(segment) || (segment.split(" ").length >= SENTENCE_WORDS && HAS_VERB.test(segment));
}

/** Whether the text says what happened to which thing. */
function standsAlone(text: string): boolean {
  const words = text.split(" ").length;
  if (text.length < 20 || words < 3 || PLACE.test(text)) return false;
  return (
    /["'/]|: .* /.test(text.replace(/i\/o|input\/output/i, "")) || (words > 4 && !SYSTEM_ERROR.test(text))
  );
}

/** The offset after each `: ` that is outside quotes and brackets. */
function separators(text: string): number[] {
  const offsets: number[] = [];
  let depth = 0;
  let isQuoted = false;
  for (const { 0: token, index } of text.matchAll(/\\.|(?<!\w)'[^']*'(?!\w)|["()[\]{}]|: /g)) {
    if (token === '"') isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (token === ": " && depth === 0) offsets.push(index + 2);
    else depth = Math.max(0, depth + (BRACKETS[token] ?? 0));
  }
  return offsets;
}
