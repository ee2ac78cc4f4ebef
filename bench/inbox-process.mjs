// The inbox's executable, on SQLite, for the benchmarks that must not share its thread or its memory.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { figure, median } from "./measure.mjs";

const bin = fileURLToPath(new URL("../packages/cli/bin/failform.js", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "failform-bench-"));
const children = [];

export async function start(env = {}, database = `sqlite:${join(folder, `${children.length}.db`)}`) {
  const child = execa(process.execPath, [bin, "inbox", "--port", "0", "--database", database], {
    env: { FAILFORM_REPORT: "", ...env },
  });
  children.push(child);
  const url = await new Promise((resolve, reject) => {
    child.stdout.once("data", (line) => resolve(/listening on (\S+)/.exec(line)[1]));
    child.catch(reject);
  });
  async function call(path, options) {
    const response = await fetch(url + path, options);
    const text = await response.text();
    if (response.status !== 200) throw new Error(text);
    return text;
  }
  const post = (body) => call("/v1/reports", { method: "POST", body });
  const peakBytes = () =>
    Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1]) * 1024;
  const kill = () => {
    children[children.indexOf(child)] = undefined;
    child.kill("SIGKILL");
    return child.catch(() => {});
  };
  return { url, database, kill, pid: child.pid, call, post, peakBytes };
}

export async function stopAll() {
  for (const child of children) child?.kill();
  await Promise.all(children);
  rmSync(folder, { recursive: true });
}

export async function measureWait(what, served, work, atMost = 0.25) {
  const rounds = [];
  for (let round = 0; round < 5; round++) {
    const began = performance.now();
    let wholeMs;
    let waitMs = 0;
    const working = work().finally(() => {
      wholeMs = performance.now() - began;
    });
    while (wholeMs === undefined) {
      const sent = performance.now();
      await served.post('{"message": "another sender"}');
      waitMs = Math.max(waitMs, performance.now() - sent);
    }
    await working;
    rounds.push({ waitMs, wholeMs });
  }
  const [waitMs, wholeMs] = ["waitMs", "wholeMs"].map((key) => median(rounds.map((round) => round[key])));
  figure(`a sender's longest wait during ${what}, over all of it`, waitMs / wholeMs, {
    atMost,
    note: `${waitMs.toFixed(0)} and ${wholeMs.toFixed(0)} ms`,
  });
}
