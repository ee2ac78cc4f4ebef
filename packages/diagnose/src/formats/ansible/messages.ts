import type { Finding } from "../../finding/finding.js";
import type { Format } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { WEIGHT } from "../shared/weights.js";
import { readMessage } from "./reason.js";

const LABEL = /^(?:ERROR!|\[ERROR\]:) (?=\S)/;
const ORIGIN = /^Origin: (\S.*?):(\d+)(?::\d+)?$/;
const PLACE = /^The error appears to (?:be|have been) in /;
const RETRY = "FAILED - RETRYING: ";
const REACH = 12;
const MAX_RETRIES = 2000;

/** An error outside any task's result, such as one in the syntax of a playbook. */
export const ansibleErrors: Format = {
  marks: ["ERROR! ", "[ERROR]: "],
  blockAt(log, index, inner) {
    const text = log.at(index).text.trimStart();
    if (!LABEL.test(text)) return undefined;
    const place = log.find(index + 1, index + REACH, ({ body }) => ORIGIN.test(body) || PLACE.test(body));
    // Other programs have those labels too.
    if (place === undefined && !/^ERROR! (?:the (?:role|playbook)|couldn't resolve)/.test(text))
      return undefined;
    const last = place ?? index;
    const [, file, line] = ORIGIN.exec(log.at(last).body) ?? [];
    // The lines of the playbook that it quotes may say anything.
    const caret = place && log.find(last + 1, last + REACH, ({ body }) => /^\^ (?:here|column)/.test(body));
    const read = (): Finding => {
      const end = file ? endOfRun(log, index, last - index, (at) => log.at(at).body !== "") : last + 1;
      const lines = range(index, end).map((at) => log.at(at).text);
      const reason = readMessage(lines.join("\n").trimStart().replace(LABEL, ""), inner);
      const source = file ? `${file} line ${line}` : reason.details?.source;
      return typeof source === "string"
        ? { message: `error in ${source}`, cause: { ...reason, details: { source } } }
        : reason;
    };
    return { start: index, end: (caret || last) + 1, failure: { index, weight: WEIGHT.reason, read } };
  },
};

/** The attempts of a task with `until`. They count only where the log ends before the task does. */
export const ansibleRetries: Format = {
  marks: [RETRY],
  blockAt(log, index) {
    const above = log.find(index, index - MAX_RETRIES, ({ text }) => !text.includes(RETRY));
    const start = (above ?? Math.max(-1, index - MAX_RETRIES)) + 1;
    if (start > index) return undefined;
    const outcome = log.find(index + 1, index + REACH, ({ text }) =>
      /\b(?:ok|changed): \[|PLAY RECAP/.test(text),
    );
    const read = (): Finding => ({ message: log.at(index).body });
    return { start, end: index + 1, failure: outcome ? undefined : { index, weight: WEIGHT.weak, read } };
  },
};
