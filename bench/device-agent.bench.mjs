// How soon the device agent notices that a phase is over, and what 1 GB of output costs it. Linux only.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { REFRESH_TOKEN, Testflinger } from "@failform/test-support/testflinger";
import { execa } from "execa";
import { figure, median } from "./measure.mjs";

const bin = fileURLToPath(new URL("../apps/device-agent/bin/failform-device-agent.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
const STAMP = `date +%s%3N > ${folder}/stamp`;
const GIGABYTE = 1e9;
const FLOOD = `yes 'PASS com.canonical.certification::cpu/scaling_test on cpu 3 (0.04 s)' | head -c ${GIGABYTE}`;
const JOB = { job_queue: "lab", test_data: { test_cmds: "true", secrets: { TOKEN: "not-in-the-output" } } };

/** @param {object} settings @param {string[]} args */
function startAgent(settings, args) {
  const folders = { execution_basedir: "run", results_basedir: "results", logging_basedir: "logs" };
  writeFileSync(join(folder, "agent.json"), JSON.stringify({ agent_id: "bench", ...folders, ...settings }));
  return execa(process.execPath, [bin, ...args, "-c", "agent.json"], {
    cwd: folder,
    reject: false,
    stderr: "ignore",
  });
}

/** @param {object} settings */
async function runJob(settings) {
  writeFileSync(join(folder, "job.json"), JSON.stringify({ ...JOB, job_id: "job" }));
  return JSON.parse((await startAgent(settings, ["run", "job.json", "--json"])).stdout);
}

/** From when the phase was due to end, to the event that says so. */
async function delay(settings, event, dueMs) {
  const delays = [];
  for (let round = 0; round < 7; round++) {
    const { events } = await runJob(settings);
    const { timestamp } = events.find(({ event_name }) => event_name === event);
    delays.push(Date.parse(timestamp) - Number(readFileSync(join(folder, "stamp"), "utf8")) - dueMs);
  }
  return median(delays);
}

/** @param {string} status The text of /proc/PID/status. */
const peakMegabytes = (status) => (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6;

async function peakWhileServing() {
  const server = await new Testflinger().start();
  server.keepLogs = false;
  writeFileSync(join(folder, "token"), JSON.stringify({ refresh_token: REFRESH_TOKEN }));
  const job = server.submit(JOB);
  const settings = { server_address: `127.0.0.1:${server.port}`, job_queues: ["lab"], test_command: FLOOD };
  const agent = startAgent(settings, ["serve", "--token-file", "token"]);
  try {
    const deadline = Date.now() + 600_000;
    while (job.result.job_state !== "complete" && Date.now() < deadline) await setTimeout(100);
    if (job.logged < GIGABYTE) throw new Error(`the server got only ${job.logged} characters`);
    return peakMegabytes(readFileSync(`/proc/${agent.pid}/status`, "utf8"));
  } finally {
    agent.kill();
    await Promise.all([agent, server.stop()]);
  }
}

try {
  const soon = { atMost: 100, unit: " ms", note: "Testflinger's agent checks every 10 s" };
  const hang = `${STAMP}; echo started; sleep 60`;
  figure("a phase's end is noticed after", await delay({ test_command: STAMP }, "test_success", 0), soon);
  figure(
    "a timeout is noticed after",
    await delay({ test_command: hang, global_timeout: 1 }, "global_timeout", 1000),
    soon,
  );
  figure(
    "a silence is noticed after",
    await delay({ test_command: hang, output_timeout: 1 }, "output_timeout", 1000),
    soon,
  );

  const small = { atMost: 150, unit: " MB" };
  const { phases } = await runJob({
    test_command: FLOOD,
    cleanup_command: `cat /proc/$PPID/status > ${folder}/status`,
  });
  if (phases.test !== 0) throw new Error(`the flood exited with ${phases.test}`);
  rmSync(join(folder, "run"), { recursive: true });
  figure(
    "peak memory of run, with 1 GB of output",
    peakMegabytes(readFileSync(join(folder, "status"), "utf8")),
    small,
  );
  figure("peak memory of serve, with 1 GB sent on", await peakWhileServing(), small);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
