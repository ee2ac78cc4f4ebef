// What a storm of reports costs the service that sends them, and what reaches the inbox. Each is a process.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { figure } from "./measure.mjs";

const FAILFORM = fileURLToPath(new URL("../packages/cli/bin/failform.js", import.meta.url));
const SERVICE = fileURLToPath(new URL("reporter-service.mjs", import.meta.url));
const STORM = { calls: 100_000, perSecond: 10_000 };
const exactly = (count) => ({ atLeast: count, atMost: count, unit: "" });

const storm = await measure(STORM);
figure("a storm's calls a second", storm.perSecond, { atLeast: 9500, unit: "" });
figure("memory that the storm adds", storm.addedMiB, { atMost: 64, unit: " MiB" });
figure("p99 delay of the event loop in the storm", storm.p99Ms, { atMost: 20, unit: " ms" });
figure("close() after the storm", storm.closeMs, { atMost: 2000, unit: " ms" });
figure("the storm's count in the inbox", storm.counted, {
  ...exactly(STORM.calls),
  note: `${storm.counted}`,
});

const crash = await measure({ ...STORM, crashes: true }, ["--max-old-space-size=256"]);
figure(
  "the count after a storm and a crash, on a 256 MB heap, less the storm",
  crash.counted - STORM.calls,
  exactly(1),
);

const steady = await measure({ calls: 20_000, perSecond: 2000, isDistinct: true });
figure("distinct reports a second", steady.perSecond, { atLeast: 1900, unit: "" });
figure("wait for the last of them to be delivered", steady.closeMs, { atMost: 500, unit: " ms" });
figure("their count in the inbox", steady.counted, { ...exactly(20_000), note: `${steady.counted}` });

async function measure(load, flags = []) {
  const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
  const inbox = execa(process.execPath, [FAILFORM, "inbox", "--port", "0"], {
    env: { XDG_STATE_HOME: folder, FAILFORM_REPORT: "" },
    all: true,
    reject: false,
  });
  try {
    const url = await addressOf(inbox.all);
    const settings = JSON.stringify({ ...load, to: `${url}/v1/reports`, spoolDir: join(folder, "spool") });
    const service = await execa(process.execPath, [...flags, SERVICE, settings], { reject: false });
    if (service.exitCode !== (load.crashes ? 1 : 0)) throw new Error(service.stderr);
    return { ...JSON.parse(service.stdout), counted: await countIn(url) };
  } finally {
    inbox.kill();
    await inbox;
    rmSync(folder, { recursive: true });
  }
}

async function addressOf(output) {
  for (let text = ""; ; ) {
    text += await once(output, "data", { signal: AbortSignal.timeout(30_000) });
    const address = /listening on (\S+)\n/.exec(text);
    if (address) return address[1];
  }
}

async function countIn(url) {
  let count = 0;
  for (let cursor = ""; cursor !== null; ) {
    const page = await (await fetch(`${url}/v1/causes?limit=1000${cursor && `&cursor=${cursor}`}`)).json();
    for (const cause of page.results) count += cause.count;
    cursor = page.next;
  }
  return count;
}
