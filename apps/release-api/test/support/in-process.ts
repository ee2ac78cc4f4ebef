// The executable's two commands, called in the test's own process: loading its modules is most of a start.
import { InputError } from "@failform/cli-kit";
import { render, toEnvelope } from "@failform/error-envelope";
import { client } from "@failform/test-support/deis-client";
import { onTestFinished, vi } from "vitest";
import { rotateKey } from "../../src/rotate-key.js";
import { serve } from "../../src/serve.js";
import { keyFor, seededClient } from "./controller.js";

const FLAGS = { host: "127.0.0.1", port: 0, scheduler: "local", grace: 60_000, settle: 200 };

/** A server with no users of its own making. `flags` are as the command line parses them. */
export async function serveInProcess(database, { env = {}, ...flags } = {}) {
  const { session, stopping, output, listening, changes } = openSession(database, env);
  const ended = serve({ ...FLAGS, database, ...flags }, session);
  const url = await Promise.race([listening, ended]);
  function stop() {
    stopping.abort();
    return ended;
  }
  /** Lets the 10 s pass that a stopping server gives its rollouts. */
  function stopAndSkipWait() {
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    stopping.abort();
    vi.advanceTimersByTime(10_000).useRealTimers();
    return ended;
  }
  onTestFinished(stopAndSkipWait);
  return { url: url.replace("0.0.0.0", "127.0.0.1"), output, changes, stop, stopAndSkipWait };
}

/** As `startController`. */
export async function startInProcess(database, { token = undefined, ...options } = {}) {
  const server = await serveInProcess(database, options);
  const addUser = (username) => seededClient(server.url, database, username);
  return { ...server, addUser, admin: token ? client(server.url, token) : await addUser("admin") };
}

/** As `startShop`. */
export async function shopInProcess(database, options = {}) {
  const server = await startInProcess(database, options);
  await server.admin.ok("POST", "apps", { id: "shop" });
  return server;
}

/** A start that is meant to be refused. */
export const refusedStart = (database, env = {}) =>
  outcomeOf(database, env, (session) => serve({ ...FLAGS, database }, session));

export const rotate = (database, env = {}) =>
  outcomeOf(database, env, (session) => rotateKey(database, session));

/** Makes the 5 s that a scrub waits for readers pass 20 times as fast, until `work` has ended. */
export async function withFastClock(work) {
  const now = performance.now.bind(performance);
  const start = now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => start + 20 * (now() - start));
  return work().finally(() => clock.mockRestore());
}

/** As `runOn`. `said` has the failure both as it is shown and as `--json` prints it. */
async function outcomeOf(database, env, command) {
  const { session, output } = openSession(database, env);
  try {
    await command(session);
    return { exitCode: 0, said: output() };
  } catch (error) {
    const said = [output(), render(error), JSON.stringify(toEnvelope(error))].join(" ").replace(/\s+/g, " ");
    return { exitCode: error instanceof InputError ? 2 : 1, name: error.name, said };
  }
}

function openSession(database, env) {
  const settings = { FAILFORM_BOOTSTRAP_SECRET: "", ...keyFor(database), ...env };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const stopping = new AbortController();
  const changes = [];
  let text = "";
  let log: (line: string) => void;
  const listening = new Promise((resolve) => {
    log = (line) => {
      text += `${line}\n`;
      if (line.startsWith("listening on ")) resolve(line.split(" ")[2]);
    };
  });
  const session = {
    flags: {},
    signal: stopping.signal,
    log,
    print: log,
    report: async () => {},
    announce: async (_type, event) => void changes.push(event),
    finish: async (outcome) => log(outcome.text),
  };
  return { session, stopping, listening, changes, output: () => text };
}
