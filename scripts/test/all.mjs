// `npm test`: the unit tests of every workspace and of e2e/, through turbo, which skips those whose
// inputs have not changed since they passed. Arguments go to turbo, as in `npm test -- --force`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { repositoryRoot } from "../workspaces.mjs";
import { platform } from "./platform.mjs";

// Each task fills the cores. The second one uses them while the first waits, or is down to its last file.
const flags = ["--concurrency=2", "--continue", "--log-order=grouped", "--log-prefix=none"];
const turbo = spawn(
  process.execPath,
  [
    join(repositoryRoot, "node_modules/turbo/bin/turbo"),
    "run",
    "test",
    "test:e2e",
    ...flags,
    ...process.argv.slice(2),
  ],
  {
    cwd: repositoryRoot,
    env: { ...process.env, TEST_PLATFORM: platform, TURBO_TELEMETRY_DISABLED: "1" },
    stdio: ["ignore", "pipe", "inherit"],
  },
);
const closed = once(turbo, "close");

let [passed, failed] = [0, 0];
for await (const line of createInterface(turbo.stdout)) {
  console.log(line);
  // Vitest's summary, which turbo replays for a task that it skips.
  const summary = /^ +Tests {2}(?:(\d+) failed)?[ |]*(?:(\d+) passed)?/.exec(stripVTControlCharacters(line));
  failed += Number(summary?.[1] ?? 0);
  passed += Number(summary?.[2] ?? 0);
}
const [exitCode] = await closed;
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = exitCode ?? 1;
