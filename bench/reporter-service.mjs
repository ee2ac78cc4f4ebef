// A service that fails at a steady rate, for reporter.bench.mjs. It prints what that cost it.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { createReporter, reportUncaught } from "@failform/reporter";

const { to, spoolDir, calls, perSecond, isDistinct, crashes } = JSON.parse(process.argv[2]);
const reporter = createReporter({ source: "billing", to: [to], spoolDir });
reportUncaught(reporter);

/** Letters, as a number in a message does not make another cause. */
const word = (n) => [...String(n)].map((digit) => "ghijklmnop"[digit]).join("");

function fail(n) {
  const cause = new Error(
    isDistinct ? `no table ${word(n)}` : `request ${n}: connect ECONNREFUSED 10.0.0.5:5432`,
  );
  void reporter.report(new Error(`cannot charge order ${n}`, { cause }), {
    subject: `order/${n}`,
    phase: "charge",
  });
}

const delay = monitorEventLoopDelay({ resolution: 1 });
const before = process.memoryUsage.rss();
const started = performance.now();
delay.enable();
for (let n = 0; n < calls; await sleep(1)) {
  // Requests come in turns of the event loop, so a service that has fallen behind does not get them all in one.
  const due = Math.min(((performance.now() - started) * perSecond) / 1000, n + 100, calls);
  while (n < due) fail(n++);
}
delay.disable();
const ended = performance.now();
const cost = () => ({
  addedMiB: (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20,
  p99Ms: delay.percentile(99) / 1e6,
  perSecond: (calls * 1000) / (ended - started),
  closeMs: performance.now() - ended,
});
process.on("exit", () => console.log(JSON.stringify(cost())));
if (crashes) throw new Error("the pool is exhausted");
await reporter.close();
