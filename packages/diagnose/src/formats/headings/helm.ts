import { mistake } from "../../failures/outlooks.js";
import type { Finding } from "../../finding/finding.js";
import type { Format } from "../format.js";
import { WEIGHT } from "../shared/weights.js";

const PLACE = /\S{1,300}:\d+:\d+$/;
const EXECUTING = /^executing ".*" at (<.*>):$/;
const MAX_FRAMES = 30;

/** Helm 4's error in a template, which has three lines for each template that was being included. */
export const helmTemplate: Format = {
  marks: ['executing "'],
  blockAt(log, index) {
    const isFrame = (at: number): boolean =>
      EXECUTING.test(log.at(at).body.slice(0, 1000)) && PLACE.test(log.at(at - 1).body.slice(-320));
    if (!isFrame(index)) return undefined;
    let first = index;
    while (first > index - 3 * MAX_FRAMES && isFrame(first - 3)) first -= 3;
    const read = (): Finding => {
      const place = PLACE.exec(log.at(index - 1).body.slice(-320))?.[0];
      const expression = EXECUTING.exec(log.at(index).body.slice(0, 1000))?.[1];
      const message = `${log.at(index + 1).body}, at ${expression} in ${place}`;
      return {
        message: log.at(first - 1).body.replace(/^Error: /, ""),
        cause: { message, advice: mistake },
      };
    };
    const last = Math.min(index + 1, log.length - 1);
    return { start: first - 1, end: last + 1, failure: { index: last, weight: WEIGHT.reason, read } };
  },
};
