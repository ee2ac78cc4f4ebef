import type { Block } from "../../finding/block.js";
import type { Finding } from "../../finding/finding.js";
import type { Log } from "../../lines/log.js";
import type { Format, InnerText } from "../format.js";
import { endOfRun, range } from "../shared/margin.js";
import { readOutputAt } from "../shared/output.js";
import { withReasons } from "../shared/reasons.js";
import { WEIGHT } from "../shared/weights.js";

const HEADING = /^dpkg: (?:error processing .*\)|dependency problems prevent .*):$/;
const FOLLOWS = /leaving (?:triggers )?un(?:configured|processed)|is not configured yet/;
const SCRIPT_FAILED = /(?:script|subprocess).{0,80} returned error exit status/;
const STEP = /^(?:Setting up|Preparing to unpack|Unpacking|Removing|Processing triggers for) /;
const REASON_LINES = 6;
const OUTPUT_LINES = 150;

/** dpkg's error about one package. Those about the packages that depend on it only follow from that. */
export const dpkg: Format = {
  marks: ["dpkg: error processing", "dpkg: dependency problems"],
  blockAt(log, index, inner): Block | undefined {
    const { body } = log.at(index);
    if (!HEADING.test(body) || index + 1 >= log.length) return undefined;
    const goesOn = (at: number): boolean =>
      log.indentOf(at) > log.indentOf(index) || log.at(at - 1).body.endsWith(":");
    const last = endOfRun(log, index + 2, REASON_LINES, goesOn);
    const lines = range(index + 1, last).map((at) => log.at(at).body);
    const heading = { message: body.slice(0, -1), index };
    const reason = { message: lines.join(" "), index: index + 1 };
    if (SCRIPT_FAILED.test(reason.message)) return scriptFailed(log, heading, reason, inner);
    // dpkg-deb is still writing when dpkg stops reading.
    const end = /^dpkg-deb: .*Broken pipe/.test(log.at(last).body) ? last + 1 : last;
    const weight = FOLLOWS.test(reason.message) ? WEIGHT.announcement : WEIGHT.reason;
    return {
      start: index,
      end,
      failure: { index: index + 1, weight, read: () => withReasons(heading, [reason]) },
    };
  },
};

/** The reason is what the package's script printed, since dpkg last spoke. */
function scriptFailed(log: Log, heading: Finding, reason: Finding, inner: InnerText): Block {
  const { index = 0 } = heading;
  const step = log.find(index - 1, index - OUTPUT_LINES, ({ body }) => STEP.test(body) || HEADING.test(body));
  const start = step !== undefined && STEP.test(log.at(step).body) ? step + 1 : index;
  const read = (): Finding => ({
    ...heading,
    cause: readOutputAt(log, range(start, index), inner) ?? reason,
  });
  const weight = start < index ? WEIGHT.reason : WEIGHT.announcement;
  return { start, end: index + 2, failure: { index: index + 1, weight, read } };
}
