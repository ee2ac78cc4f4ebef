import { setTimeout } from "node:timers/promises";

/**
 * Does `work`, and counts the most watches on pods and events that it had open at once, as the API server sees them.
 * @template T
 * @param {{kubectl(args: string[]): Promise<string>}} lab
 * @param {() => Promise<T>} work
 */
export async function withPeakWatches(lab, work) {
  const count = async () => {
    const metrics = await lab.kubectl(["get", "--raw", "/metrics"]);
    const lines =
      metrics.match(/^apiserver_longrunning_requests\{.*resource="(?:pods|events)".*verb="WATCH".*/gm) ?? [];
    // The control plane's own are cluster-wide.
    return lines
      .filter((line) => !line.includes('scope="cluster"'))
      .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  };
  const done = work().then((result) => ({ result }));
  for (let watches = 0; ; watches = Math.max(watches, await count())) {
    const outcome = await Promise.race([done, setTimeout(3000, null)]);
    if (outcome) return { ...outcome, watches };
  }
}
