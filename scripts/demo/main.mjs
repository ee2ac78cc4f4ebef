// `npm start`: runs each app's example through its real executable, and reports the failures to an inbox.
// The executables are found on the PATH, and the examples under the current folder.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Failure } from "@failform/error-envelope";
import { runToResult, startServer } from "./processes.mjs";
import { deployTwice } from "./release.mjs";
import { heading, note, showCommand, showOutcome } from "./screen.mjs";

const COMMANDS = {
  "A device fails to provision":
    "failform-device-agent run examples/device-agent/job.yaml --config examples/device-agent/agent.yaml",
  "A workflow's task fails, and a Catch gives up":
    "failform-workflow-runner examples/workflow-runner/workflow.json --allow-exec",
  "A node reboots into the wrong kernel arguments":
    "failform-node-daemon check examples/node-daemon/worker.yaml --root examples/node-daemon/host " +
    "--journal examples/node-daemon/host/journal.json",
};

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
// A state folder of its own, so that the demo leaves nothing behind.
const state = mkdtempSync(join(tmpdir(), "failform-demo-"));

try {
  await demonstrate({ env: { XDG_STATE_HOME: state }, signal: stop.signal });
} catch (cause) {
  if (!stop.signal.aborted) showOutcome(new Failure("DemoFailed", "the demo could not run", { cause }));
  process.exitCode = 1;
} finally {
  rmSync(state, { recursive: true, force: true });
}

/** @param {import("./processes.mjs").Setting} setting */
async function demonstrate(setting) {
  const inbox = await startServer("failform inbox --port 0", setting);
  try {
    const reporting = { ...setting, env: { ...setting.env, FAILFORM_REPORT: `${inbox.url}/v1/reports` } };
    for (const [title, command] of Object.entries(COMMANDS)) {
      heading(title);
      showCommand(command);
      showOutcome(await runToResult(command, reporting));
    }
    heading("A release crashes as it starts");
    await deployTwice(reporting);

    heading("The inbox has them, grouped by root cause");
    await listCauses(inbox.url);
    if (!process.stdout.isTTY) return note("\nOn a terminal, the inbox keeps serving its page.");
    note(`\nSee them at ${inbox.url}  (Ctrl-C stops it)`);
    await inbox.ended;
  } finally {
    await inbox.stop();
  }
}

/** @param {string} url */
async function listCauses(url) {
  showCommand(`curl ${url}/v1/causes`);
  /** @type {import("@failform/inbox").Page<import("@failform/inbox").Cause>} */
  const { results } = JSON.parse(await (await fetch(`${url}/v1/causes`)).text());
  for (const cause of results.toReversed()) {
    note(
      `${cause.count} × ${cause.name}: ${cause.message}  [${cause.sources.map(({ name }) => name).join(", ")}]`,
    );
  }
}
