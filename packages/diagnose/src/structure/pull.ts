import { MAX_ATTEMPTS } from "../catalogue/pull-attempts.js";
import type { Finding } from "../finding/finding.js";
import type { Log } from "../lines/log.js";

const OPENS_LIST = /\(Mirrors also failed: \[|errors occurred while pulling:$/;
const LISTED = /^(?:\[[\w.-]+[:/]\S+: |\* [a-z])/;

/** A pull that failed at several mirrors or registries, which CRI-O and podman print on a line each. */
export function readPull(log: Log, index: number): Finding | undefined {
  const start = log.find(index, index - MAX_ATTEMPTS, ({ body }) => !LISTED.test(body));
  if (start === undefined || !OPENS_LIST.test(log.at(start).body)) return undefined;
  const lines = [log.at(start).body.replace(/^Error: /, "")];
  for (let at = start + 1; at <= start + MAX_ATTEMPTS && LISTED.test(log.at(at).body); at++)
    lines.push(log.at(at).body);
  return lines.length > 1 ? { message: lines.join(" "), index: start, mayWrap: true } : undefined;
}
