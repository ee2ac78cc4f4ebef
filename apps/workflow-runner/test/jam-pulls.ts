// Forces `pull QPS exceeded`. A large Map alone only does so on a machine that starts pods quickly.
import { once } from "node:events";
import { expect, onTestFinished, vi } from "vitest";

const STALLED = "localhost:5998/stalled:latest";
const SILENT_REGISTRY = 'http.createServer(() => {}).listen(5998, "127.0.0.1", () => console.log("up"))';
// The kubelet allows a burst of 10 pulls, and then 5 a second.
const PODS = 30;
const patiently = { timeout: 180_000, interval: 1000 };

/**
 * The kubelet pulls one image at a time, so a silent registry builds a queue. Once that registry is gone its
 * pulls fail in a rush, which spends the allowance just before the pulls that stand behind them.
 */
export async function jamPulls(lab) {
  const registry = lab.run([process.execPath, "-e", SILENT_REGISTRY], { reject: false });
  onTestFinished(async () => {
    registry.kill();
    await lab.kubectl(["delete", "pods", "-l", "jam", "--force", "--wait=false"]);
  });
  await once(registry.stdout, "data");

  const queued = (image, count) =>
    vi.waitFor(async () => {
      const { items } = await lab.read("/api/v1/events?fieldSelector=reason=Pulling");
      expect(items.filter(({ message }) => message.includes(image)).length).toBeGreaterThanOrEqual(count);
    }, patiently);
  const pods = Array.from({ length: PODS }, (_, index) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: `jam-${index}`, labels: { jam: "" } },
    spec: { containers: [{ name: "jam", image: STALLED }] },
  }));
  await lab.apply(...pods);
  await queued(STALLED, PODS);

  return {
    async releaseAfter(image, count) {
      await queued(image, count);
      registry.kill();
    },
  };
}
