import { expect } from "vitest";
import { waitFor } from "../../src/index.js";

const HOUR = 3_600_000;

/** Checks a situation's error, and what ends its wait. The other limits are set so that they cannot. */
export async function expectEnding(cluster, target, { ends, error, options }, waitWith = waitFor) {
  const wait = async (limits) =>
    (await waitWith(cluster, target, { timeoutMs: 200_000, ...limits, ...options })).error;
  if (error === null) return expect(await wait({ settleMs: 100 })).toBeNull();

  const expected = matching({
    ...error,
    details: { ...error.details, workload: `${target.kind.toLowerCase()}/${target.name}` },
  });
  if (ends !== "now") {
    await waitUntil(
      cluster,
      target,
      ({ problem }) => problem?.name === error.name && new RegExp(error.message).test(problem.message),
    );
    await expectAtDeadline(
      (timeoutMs) => wait({ timeoutMs, graceMs: ends === "grace" ? HOUR : 0 }),
      expected,
    );
  }
  if (ends !== "deadline") {
    const found = await wait({ graceMs: ends === "grace" ? 50 : HOUR, settleMs: HOUR });
    expect(found).toMatchObject(expected);
    expect(found.details).not.toHaveProperty("timedOut");
  }
}

/** A busy machine may not have read the cluster by a short deadline, so `wait` then gets longer ones. */
export async function expectAtDeadline(wait, expected, timeoutMs = 300) {
  const error = await wait(timeoutMs);
  try {
    expect(error).toMatchObject(expected);
    expect(error.details.timedOut).toBe(true);
  } catch (mismatch) {
    if (timeoutMs > 10_000) throw mismatch;
    await expectAtDeadline(wait, expected, timeoutMs * 4);
  }
}

/** Starts a wait. `seen(test)` resolves once it has reported progress that passes, and fails if it ends first. */
export function startWait(cluster, target, options = {}) {
  const progress = [];
  let wake = () => {};
  const result = waitFor(cluster, target, {
    timeoutMs: 200_000,
    graceMs: HOUR,
    ...options,
    onProgress(step) {
      progress.push(step);
      wake();
    },
  });
  async function seen(test) {
    const passes = test instanceof RegExp ? ({ message }) => test.test(message) : test;
    while (!progress.some(passes)) {
      const news = new Promise((resolve) => {
        wake = resolve;
      });
      const ended = await Promise.race([news, result]);
      if (ended && !progress.some(passes))
        throw new Error(`it ended first: ${JSON.stringify({ ended, progress })}`);
    }
  }
  return { result, progress, seen };
}

export async function waitUntil(cluster, target, test) {
  const stop = new AbortController();
  const wait = startWait(cluster, target, { signal: stop.signal, settleMs: HOUR });
  await wait.seen(test);
  stop.abort();
  await wait.result.catch(() => {});
}

export function matching({ message, ...fields }) {
  return message
    ? { ...fields, message: message instanceof RegExp ? expect.stringMatching(message) : message }
    : fields;
}
