import type { Format } from "./format.js";

const OPENS = /^(?:Uploading artifacts for failed job|Running after_script|store build cache)\b/;
const CLOSES = /^(?:ERROR: Job failed|Done\. Your build exited)/;
const MAX_LINES = 500;

/** What GitLab and Travis CI do once a job has ended. Whatever goes wrong there did not fail it. */
export const afterTheJob: Format = {
  marks: ["for failed job", "Running after_script", "store build cache"],
  blockAt(log, index) {
    if (!OPENS.test(log.at(index).body)) return undefined;
    const end = log.find(index + 1, index + MAX_LINES, ({ body }) => CLOSES.test(body) || OPENS.test(body));
    return end === undefined ? undefined : { start: index, end };
  },
};
