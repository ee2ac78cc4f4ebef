import { expect, test } from "vitest";
import { repeat } from "../src/repeat.js";

test("work is repeated until the signal aborts, and each outage is told once", async () => {
  const stop = new AbortController();
  const outcomes = ["down", "still down", null, "down again", null];
  const told = [];
  async function work() {
    const outcome = outcomes.shift();
    if (outcomes.length === 0) stop.abort();
    if (outcome) throw outcome;
  }
  await repeat(work, 0, stop.signal, (error) => told.push(error));
  expect(told).toEqual(["down", "down again"]);
});

test("an abort ends the pause", async () => {
  const stop = new AbortController();
  let runs = 0;
  const ended = repeat(async () => void runs++, 3_600_000, stop.signal, expect.unreachable);
  await new Promise(setImmediate);
  stop.abort();
  await ended;
  expect(runs).toBe(1);
});
