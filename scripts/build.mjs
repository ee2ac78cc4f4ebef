// Installs and builds whatever is missing. Runs in a fresh clone, so it imports only Node's own modules.
// Usage: node scripts/build.mjs [--no-types] [PACKAGE...]
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const root = fileURLToPath(new URL("..", import.meta.url));
const turbo = join(root, "node_modules/turbo/bin/turbo");

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Failform needs Node.js 20.19 or later; this is ${process.versions.node}.`);
  process.exit(1);
}

if (needsInstall()) {
  run("Installing dependencies", "npm", [
    "ci",
    "--include=dev",
    "--global=false",
    "--ignore-scripts",
    "--no-audit",
  ]);
}
const flags = ["--output-logs=errors-only", "--concurrency=100%"];
const { values, positionals } = parseArgs({
  options: { "no-types": { type: "boolean" } },
  allowPositionals: true,
});
const tasks = values["no-types"] ? ["build"] : ["build", "build:types"];
const filters = positionals.map((name) => `--filter=${name}...`);
run("Building", process.execPath, [turbo, "run", ...tasks, ...flags, ...filters]);

/** @returns {boolean} */
function needsInstall() {
  const installed = join(root, "node_modules/.package-lock.json");
  if (!existsSync(turbo) || !existsSync(installed)) return true;
  // npm writes both files during one install, a moment apart.
  return statSync(join(root, "package-lock.json")).mtimeMs > statSync(installed).mtimeMs + 5000;
}

/**
 * @param {string} step
 * @param {string} command
 * @param {string[]} args
 */
function run(step, command, args) {
  console.error(`${step}…`);
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1" };
  const result = spawnSync(command, args, { cwd: root, env, encoding: "utf8", maxBuffer: 2 ** 26 });
  if (result.status === 0) return;
  console.error(`${result.stdout ?? ""}${result.stderr ?? ""}`);
  console.error(`${step} failed: ${result.error?.message ?? `exit ${result.status ?? result.signal}`}`);
  process.exit(1);
}
