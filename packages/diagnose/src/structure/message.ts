import type { Log } from "../lines/log.js";

/** How many lines a message may run over, as one that quotes a query or a response does. */
export const MESSAGE_REACH = 5000;
// Further down than this, a line with a level is the next entry of the log.
const SURELY_MESSAGE = 8;
const NEXT_ERROR = /(?:Error|Exception)(?::|$)/;

/** Where the frames start below the exception at `header`. The next line, if it has none. */
export function afterMessage(log: Log, header: number, frame: RegExp, nextHeader: RegExp): number {
  const stop = log.find(header + 1, header + MESSAGE_REACH, ({ body, severity }, at) => {
    if (frame.test(body) || nextHeader.test(body)) return true;
    return at > header + SURELY_MESSAGE && (severity !== undefined || NEXT_ERROR.test(body));
  });
  return stop !== undefined && frame.test(log.at(stop).body) ? stop : header + 1;
}
