// What every benchmark shares. A target is a ratio within one run, so it holds on any machine.

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/**
 * The median milliseconds of each candidate. They take turns, so that noise hits all alike.
 * @param {Record<string, () => unknown>} candidates
 * @returns {Promise<Record<string, number>>}
 */
export async function race(candidates, { rounds = 7, warmUp = 1 } = {}) {
  const times = new Map(Object.keys(candidates).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, candidate] of Object.entries(candidates)) {
      const start = performance.now();
      await candidate();
      if (round >= 0) times.get(name).push(performance.now() - start);
    }
  }
  return Object.fromEntries([...times].map(([name, values]) => [name, median(values)]));
}

/**
 * Prints one figure beside its target. A missed target makes the run exit 1.
 * @param {string} what
 * @param {number} value
 * @param {{atMost?: number, atLeast?: number, unit?: string, note?: string}} target
 */
export function figure(what, value, { atMost, atLeast, unit = "×", note } = {}) {
  const goals = [];
  if (atLeast !== undefined) goals.push(`at least ${atLeast}${unit}`);
  if (atMost !== undefined) goals.push(`at most ${atMost}${unit}`);
  const met = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
  if (!met) process.exitCode = 1;
  const verdict = goals.length > 0 ? `  [${met ? "met" : "MISSED"}: ${goals.join(", ")}]` : "";
  console.log(`${what}: ${Number(value.toPrecision(3))}${unit}${verdict}${note ? `  (${note})` : ""}`);
}
