import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesOf } from "@failform/test-support/archive";
import { run, scratch } from "@failform/test-support/executables";
import { REFRESH_TOKEN, Testflinger } from "@failform/test-support/testflinger";
import { expect, onTestFinished, vi } from "vitest";

export const until = (check) => vi.waitFor(check, { timeout: 45_000, interval: 20 });

/** A shell command that fails as a Python connector does. */
export function raises(stage, name, message, cause = null, code = 1) {
  const info = { exception_name: name, exception_message: message, exception_cause: cause };
  const entry = JSON.stringify({ [`${stage}_exception_info`]: info }).replaceAll("'", "'\\''");
  return `printf %s '${entry}' >> device-connector-error.json; exit ${code}`;
}

/** A shell command that says when it has got there, and waits for the test to let it go on. */
export const GATE = 'touch "$LAB/waiting"; until [ -e "$LAB/go" ]; do sleep 0.05; done';

export const EVERY_SECTION = { provision_data: { distro: "jammy" }, test_data: { test_cmds: "true" } };

function writeJob(folder, settings, job) {
  writeFileSync(join(folder, "agent.yaml"), JSON.stringify({ agent_id: "dut-1", ...settings }));
  writeFileSync(join(folder, "job.json"), JSON.stringify({ job_queue: "lab", ...job }));
}

/** Commands that this process starts can leave marks in `$LAB`. */
function useLab(folder) {
  vi.stubEnv("LAB", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Runs a job file in this process, which is quicker than `startJob`, and gives what `--json` would print. */
export async function runJob(settings, job, { files = {} } = {}) {
  const lab = scratch(files);
  writeJob(lab, { execution_basedir: join(lab, "run"), ...settings }, job);
  useLab(lab);
  const { run: runFile } = await import("../../src/run/run.js");
  let log = "";
  let result = {};
  const stderr = vi.spyOn(process.stderr, "write").mockImplementation((text, done) => {
    log += text;
    done?.();
    return true;
  });
  await runFile(join(lab, "job.json"), join(lab, "agent.yaml"), {
    signal: new AbortController().signal,
    log() {},
    finish: ({ error, fields }) => {
      result = JSON.parse(JSON.stringify({ error, ...fields }));
    },
  }).finally(() => stderr.mockRestore());
  return { ...result, log, lab };
}

/** Runs a job file with the executable. */
export function startJob(settings, job) {
  const folder = scratch();
  writeJob(folder, { execution_basedir: "run", ...settings }, job);
  const child = run("device-agent", ["run", "job.json", "-c", "agent.yaml", "--json"], {
    cwd: folder,
    env: { LAB: folder },
  });
  const result = child.then(({ stdout, stderr, exitCode }) => ({
    ...JSON.parse(stdout),
    log: stderr,
    exitCode,
    lab: folder,
  }));
  return Object.assign(result, { child, has: (name) => existsSync(join(folder, name)) });
}

/** A server, and a folder in which agents with these settings can be started. */
export async function openLab(settings = {}) {
  const server = await new Testflinger().start();
  const folder = scratch({ token: JSON.stringify({ refresh_token: REFRESH_TOKEN }) });
  const path = (...names) => join(folder, ...names);
  const config = {
    agent_id: "dut-1",
    server_address: `127.0.0.1:${server.port}`,
    job_queues: ["lab"],
    polling_interval: 0.1,
    execution_basedir: path("run"),
    logging_basedir: path("logs"),
    results_basedir: path("results"),
    ...settings,
  };
  writeFileSync(path("agent.conf"), JSON.stringify(config));
  const children = [];
  const stop = new AbortController();
  let serving = Promise.resolve();
  onTestFinished(async () => {
    for (const child of children) child.kill();
    stop.abort(new Error("was left by its test"));
    await Promise.all([...children, serving]);
    await server.stop();
    expect(server.violations).toEqual([]);
  });
  return {
    server,
    path,
    has: (name) => existsSync(path(name)),
    read: (name) => readFileSync(path(name), "utf8"),
    state: () => server.agents.get("dut-1") ?? {},
    setState: (state, comment = "") => Object.assign(server.agents.get("dut-1"), { state, comment }),
    /** Serves in this process until the test ends, which is quicker than `start`. */
    serve() {
      useLab(folder);
      let output = "";
      const log = (line) => {
        output += `${line}\n`;
      };
      const flags = { config: path("agent.conf"), tokenFile: path("token") };
      const session = { signal: stop.signal, log, report() {} };
      serving = import("../../src/serve/serve.js").then(({ serve }) =>
        serve(flags, new AbortController().signal, session),
      );
      return { output: () => output };
    },
    /** Starts the executable. `launch` takes the place of `run`. */
    start(args = [], launch = run) {
      const options = { cwd: folder, env: { LAB: folder }, all: true };
      const child = launch("device-agent", ["-c", "agent.conf", "--token-file", "token", ...args], options);
      let output = "";
      child.all.on("data", (chunk) => {
        output += chunk;
      });
      children.push(child);
      return { child, output: () => output };
    },
  };
}

export async function completed(job) {
  await until(() => expect(job.result.job_state).toBe("complete"));
  return job;
}

export const namesOf = (events) => events.map(({ event_name }) => event_name);
export const detailOf = (events, name) => events.find(({ event_name }) => event_name === name)?.detail;

export async function failureOf(job) {
  return JSON.parse((await filesOf(job.artifact))["artifacts/failure.json"]);
}

export function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}
