import type { Finding } from "../finding/finding.js";
import type { Line } from "../lines/line.js";
import type { Log } from "../lines/log.js";
import { anyOf } from "../patterns.js";
import type { Format } from "./format.js";
import { endOfRun, range } from "./shared/margin.js";
import { readOutputAt } from "./shared/output.js";
import { WEIGHT } from "./shared/weights.js";

const UNIT = /^(?:\S{1,3} )?(\S+\.(?:service|socket|mount|timer|target|path|scope|swap|automount))(?: - |$)/;
const FIELD = /^(?:[A-Z][\w -]{1,16}: |[└├│|`]|man:|https?:)/;
const JOURNAL = /\d\d:\d\d:\d\d\S* \S+ (\S{1,60}?)(?:\[\d+\])?: /;
const FAILED = /^Active: (?:failed|activating \(auto-restart\))/;
const NOT_LOADED = /^Loaded: (?:bad-setting|error|not-found|masked)/;
const EXIT = /\((code=\w+, (?:status|signal)=(?!0\/)[^)]+)\)/;
// What systemd says of every unit that fails.
const ROUTINE = anyOf({
  steps: /^(?:Start(?:ing|ed)|Stopp(?:ing|ed)|Failed to start) /,
  exits:
    /process exited, code=|Failed with result '(?:exit-code|start-limit)|entered failed state|\.\w+ failed\.$/,
  restarts:
    /Scheduled restart|repeated too quickly|hold-?off time over|RestartSec=|Consumed .{1,40} CPU time/,
});
const HEADER_LINES = 60;
const JOURNAL_LINES = 200;

/** `systemctl status`. What the unit logged says more than how it exited. */
export const systemctlStatus: Format = {
  marks: ["Loaded: "],
  blockAt(log, index, inner) {
    if (!/^Loaded: [a-z-]+(?: \(|$)/.test(log.at(index).body)) return undefined;
    const unit = UNIT.exec(log.at(index - 1).body)?.[1];
    const start = unit ? index - 1 : index;
    const isField = (at: number): boolean =>
      !isLogged(log.at(at)) && (FIELD.test(log.at(at).body) || log.indentOf(at) > log.indentOf(index));
    const headerEnd = endOfRun(log, index, HEADER_LINES, isField);
    const header = range(index, headerEnd);
    const state = header.find((at) => NOT_LOADED.test(log.at(at).body) || FAILED.test(log.at(at).body));
    // The log of a unit that runs is read as any other.
    if (state === undefined) return { start, end: headerEnd };

    const first = log.find(headerEnd, headerEnd + 2, isLogged) ?? headerEnd;
    const end = endOfRun(log, first, JOURNAL_LINES, (at) => isLogged(log.at(at)) || log.indentOf(at) > 8);
    const said = range(first, end).filter((at) => !isRoutine(log, at));
    const read = (): Finding => ({
      message: `${unit ?? "the unit"} ${outcomeOf(log, header, state)}`,
      cause: readOutputAt(log, said, inner, (at) => wordsAt(log, at)),
    });
    const isTelling = said.some((at) => (log.marks.weights[at] ?? 0) > 0);
    return { start, end, failure: { index: state, weight: isTelling ? WEIGHT.likely : WEIGHT.weak, read } };
  },
};

function isLogged({ shown }: Line): boolean {
  return JOURNAL.test(shown.slice(0, 200)) && !/^\s*(?:Active|Process): /.test(shown);
}

function isRoutine(log: Log, index: number): boolean {
  const speaker = JOURNAL.exec(log.at(index).shown.slice(0, 200))?.[1];
  return speaker === "systemd" && ROUTINE.test(wordsAt(log, index));
}

/** The time is in the machine's language, so it may still be there. */
function wordsAt(log: Log, index: number): string {
  const { shown } = log.at(index);
  const prefix = JOURNAL.exec(shown.slice(0, 200));
  return prefix ? shown.slice(prefix.index + prefix[0].length) : shown;
}

function outcomeOf(log: Log, header: number[], state: number): string {
  const { body } = log.at(state);
  if (NOT_LOADED.test(body)) return `is not loaded: ${body.slice("Loaded: ".length)}`;
  const result = /\(Result: ([\w-]+)\)/.exec(body)?.[1];
  const exit = header.map((at) => EXIT.exec(log.at(at).body.slice(-200))?.[1]).find(Boolean);
  const how = [result !== "exit-code" && result, exit].filter(Boolean).join(", ");
  return how ? `failed (${how})` : "failed";
}
