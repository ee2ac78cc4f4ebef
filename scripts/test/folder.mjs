// Builds the current folder, a workspace or e2e/, and runs its unit tests. Arguments go to Vitest.
import { spawnSync } from "node:child_process";
import { join, relative } from "node:path";
import { repositoryRoot } from "../workspaces.mjs";
import { buildFor } from "./build.mjs";
import { platform } from "./platform.mjs";

const folder = relative(repositoryRoot, process.cwd());

if (!process.env.TURBO_HASH) {
  if (!buildFor(folder)) process.exit(1);
} else if (process.env.TEST_PLATFORM !== platform) {
  console.error("Run `npm test`: turbo alone builds nothing, and would cache across versions of Node.js.");
  process.exit(1);
}

const vitest = join(repositoryRoot, "node_modules/vitest/vitest.mjs");
const { status } = spawnSync(process.execPath, [vitest, "--project=unit", ...process.argv.slice(2)], {
  cwd: repositoryRoot,
  env: { ...process.env, TEST_FOLDER: folder },
  stdio: "inherit",
});
process.exitCode = status ?? 1;
