import { type Finding, named } from "../finding/finding.js";
import { unescapeText } from "../lines/json.js";

const GUESS = "; possible root cause: ";
export const NODE_CONDITION = /Node \S+ is reporting: \\*"|unexpected on-disk state validating against /;
const REPORT = /Node (\S+) is reporting: "((?:[^"\\]|\\.)*)/g;
const ON_DISK = /^(unexpected on-disk state validating against \S+): (.+)/s;
const MAX_NODES = 20;

/** A MachineConfigPool's `NodeDegraded` condition, or the reason that one node gives. */
export function readNodeCondition(text: string): Finding {
  let plain = text;
  // Shown as JSON or YAML, the condition is quoted once more.
  for (let layer = 0; layer < 3 && plain.includes("is reporting: \\"); layer++) plain = unescapeText(plain);
  // A node may be listed twice.
  const reports = new Map(
    [...plain.matchAll(REPORT)].map(([whole, node = "", reason = ""]) => [whole, { node, reason }]),
  );
  const nodes = [...reports.values()].slice(0, MAX_NODES).map(({ node, reason }) => ({
    ...named("NodeDegraded"),
    message: `node ${node} is degraded`,
    details: { node },
    cause: readReason(unescapeText(reason)),
  }));
  if (nodes.length < 2) return nodes[0] ?? readReason(plain.slice(Math.max(0, plain.search(NODE_CONDITION))));
  const count = new Set([...reports.values()].map(({ node }) => node)).size;
  const message = `${count} ${count > 1 ? "nodes are" : "node is"} degraded`;
  return { ...named("NodeDegraded"), message, errors: nodes };
}

function readReason(reason: string): Finding {
  const [stated = "", ...guess] = reason.split(GUESS);
  const possibleCause =
    guess.length > 0 ? { ...named("FinalizationFailed"), message: guess.join(GUESS) } : undefined;
  const [, outer, detail] = ON_DISK.exec(stated) ?? [];
  if (!outer || !detail) return { message: stated, possibleCause };
  return { ...named("UnexpectedOnDiskState"), message: outer, cause: { message: detail, possibleCause } };
}
