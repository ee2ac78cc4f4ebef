import type { Envelope } from "@failform/error-envelope";
import { failureOfListedPod } from "@failform/kube-rules/pasted/listed-pod";
import type { Log, Span } from "../../lines/log.js";
import { pattern } from "../../patterns.js";
import { AGE, ageMs } from "./age.js";
import { failedBlock } from "./block.js";
import { isElision, textAt } from "./lines.js";
import { formatOf } from "./output.js";

const NAME = /(?:(?<namespace>[a-z][a-z\d-]*)\s+)?(?:pod\/)?(?<name>[a-z\d][a-z\d.-]*)/;
const STATE = /(?<ready>\d+)\/(?<wanted>\d+)\s+(?<status>[A-Z][\w:/]+)\s+(?<restarts>\d+)(?: \(\S+ ago\))?/;
const ROW = pattern`^\s*${NAME}\s+${STATE}\s+(?<age>${AGE})(?:\s|$)`;
const HEADER = /^\s*(?:NAMESPACE\s+)?NAME\s+READY\s+STATUS\s+RESTARTS/;
const MAX_ROWS = 5000;
const HEAD_LENGTH = 500;
// A status is one word, and a log or a description beside it says more.
const WEIGHTS = { stated: 4.5, symptom: 3.5, bare: 3, faint: 1.5 };

/** `kubectl get pods`. */
export const podTable = formatOf({
  marks: ["RESTARTS", " 0/1 ", " 0/2 ", " 1/2 ", " 0/3 ", " 1/3 ", " 2/3 ", "\t0/1\t"],
  spanAt(log, index, limit) {
    const isPart = (at: number): boolean => {
      const text = headAt(log, at);
      return ROW.test(text) || HEADER.test(text) || (at !== index && isElision(text));
    };
    if (!isPart(index)) return undefined;
    let [start, end] = [index, index + 1];
    while (index - start < MAX_ROWS && isPart(start - 1)) start--;
    while (end < Math.min(limit, index + MAX_ROWS) && isPart(end)) end++;
    return { start, end };
  },
  read(log, span) {
    const [worst] = failuresIn(log, span).sort((a, b) => b.weight - a.weight);
    return worst ? failedBlock(span, worst.index, worst.weight, worst.failure) : span;
  },
});

function failuresIn(log: Log, { start, end }: Span): { index: number; weight: number; failure: Envelope }[] {
  // With --watch a pod has many rows, and the last one stands.
  const latest = new Map<string, { index: number; row: Record<string, string> }>();
  for (let index = start; index < end; index++) {
    const row = ROW.exec(headAt(log, index))?.groups;
    if (row) latest.set(`${row.namespace}/${row.name}`, { index, row });
  }
  return [...latest.values()].flatMap(({ index, row }) => {
    const { name = "", namespace, status = "", ready, wanted, restarts, age } = row;
    const facts = { isReady: ready === wanted, restarts: Number(restarts), ageMs: ageMs(age) ?? 0 };
    const verdict = failureOfListedPod({ name, namespace, status, ...facts });
    return verdict ? { index, weight: WEIGHTS[verdict.strength], failure: verdict.failure } : [];
  });
}

function headAt(log: Log, index: number): string {
  return textAt(log, index).slice(0, HEAD_LENGTH);
}
