import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import { anyOf } from "../../patterns.js";
import type { Format, InnerText } from "../format.js";
import { WEIGHT } from "../shared/weights.js";
import { messageOf, reasonIn } from "./reason.js";
import { endedWell } from "./recap.js";
import { type Result, resultAt } from "./result.js";

interface Task {
  name?: string;
  start: number;
  end: number;
  results: Result[];
}

const HEADER = /(?:TASK:?|RUNNING HANDLER) \[(.{1,300})\](?: \**)?$|PLAY (?:\[|RECAP)/;
// What Ansible prints about a failure before the result itself.
const PREAMBLE = /\[ERROR\]: |FAILED - RETRYING|An exception occurred during task|The full traceback is:/;
const POINTS_BACK = anyOf({
  above:
    /\b(?:see|check|review|inspect|refer to|look at)\b.{0,40}\b(?:above|previous|earlier|logs?|output)\b/i,
  bare: /^(?:[\w-]+ ){0,4}(?:failed|failure)[.!]*$|^Failed as requested from task/i,
  earlier: /\b(?:previous|earlier|above) (?:task|step|error|failure)/i,
});
const REPORTS = /(?:^|: )(?:fail|abort|report|re-?raise|re-?emit|propagate)\b(?!.*\b(?:if|when|unless)\b)/i;
const POINTS_TO_JOURNAL = /See "?systemctl status/;
const REACH = 400;
// An ignored failure is routine, unless the next task or two make something of it.
const IGNORED_REACH = 20;
const MAX_RESULTS = 40;
const MAX_STEPS_BACK = 3;

/** The results of a task that failed. */
export const ansibleTasks: Format = {
  marks: ["fatal: [", "failed: [", "| FAILED", "| UNREACHABLE"],
  blockAt(log, index, inner): Block | undefined {
    const task = taskAt(log, index);
    if (!task) return undefined;
    const { start, end } = task;
    const ignored = new Set(task.results.filter(({ isIgnored }) => isIgnored).map(({ host }) => host));
    // One `...ignoring` follows all the items of a loop.
    const next = log.find(end, end + MAX_RESULTS, ({ body }) => !/^(?:ok|changed|skipping): /.test(body));
    const results = task.results.filter(({ host }) => !ignored.has(host));
    const [first] = results;
    if (!first || log.at(next ?? end).body === "...ignoring" || endedWell(log, end)) return { start, end };
    const read = (): Finding => readTask(log, { ...task, results }, inner, 0);
    const weight = POINTS_TO_JOURNAL.test(messageOf(first.fields)) ? WEIGHT.weak : WEIGHT.reason;
    return { start, end, failure: { index: first.index, weight, read } };
  },
};

/** The task whose last failed result is at `index`. */
function taskAt(log: Log, index: number): Task | undefined {
  const last = resultAt(log, index);
  if (!last) return undefined;
  const task: Task = { start: index, end: last.end, results: [last] };
  for (let at = index - 1; at >= Math.max(0, index - REACH) && task.results.length < MAX_RESULTS; at--) {
    const opening = log.at(at).text.slice(0, 400);
    const header = HEADER.exec(opening);
    if (header) return { ...task, name: header[1] };
    const result = resultAt(log, at);
    if (result) task.results.unshift(result);
    if (result || PREAMBLE.test(opening)) task.start = at;
  }
  return task;
}

function readTask(log: Log, task: Task, inner: InnerText, steps: number): Finding {
  const [first, ...others] = task.results;
  if (!first) return { message: "" };
  const earlier = steps < MAX_STEPS_BACK ? taskPointedAt(log, task, first) : undefined;
  if (earlier) {
    const finding = readTask(log, earlier, inner, steps + 1);
    return { ...finding, message: `${finding.message}, and then: ${messageOf(first.fields)}` };
  }

  const { host, item, index, fields, isUnreachable } = first;
  const subject = task.name ? `task "${task.name}"` : "a task";
  const outcome = isUnreachable ? `could not reach ${host}` : `failed on ${host}`;
  const message = `${subject} ${outcome}${item ? ` for ${item}` : ""}`;
  // A detail named `host` would be taken for the server at fault.
  const heading = { message, index, details: { inventoryHost: host, ...(task.name && { task: task.name }) } };
  const reason = reasonIn(fields, inner) ?? { message: log.at(index).body };
  const beside = others.map((other) => ({
    message: `${other.host}: ${messageOf(other.fields) || "failed"}`,
    index: other.index,
  }));
  return beside.length > 0 ? { ...heading, errors: [reason, ...beside] } : { ...heading, cause: reason };
}

/** A `fail` task that only passes on an earlier failure, which was rescued or ignored, gives way to it. */
function taskPointedAt(log: Log, { name = "", start }: Task, { fields, host }: Result): Task | undefined {
  const said = messageOf(fields);
  const isFailTask = Object.keys(fields).every((key) => ["msg", "changed", "failed"].includes(key));
  const pointsBack = said.length < 300 && POINTS_BACK.test(said);
  if (!isFailTask || !(pointsBack || REPORTS.test(name))) return undefined;
  const at = log.find(start - 1, start - REACH, (_, index) => resultAt(log, index)?.host === host);
  const task = at === undefined ? undefined : taskAt(log, at);
  if (!task?.results.some(({ isIgnored }) => isIgnored)) return task;
  return pointsBack && start - task.end <= IGNORED_REACH ? task : undefined;
}
