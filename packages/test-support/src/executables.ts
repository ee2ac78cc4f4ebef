import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** The built executable of `failform` or of an app, such as `binOf("device-agent")`. */
export function binOf(name) {
  return name === "failform"
    ? join(root, "packages/cli/bin/failform.js")
    : join(root, `apps/${name}/bin/failform-${name}.js`);
}

/** Starts a built executable. The result is execa's subprocess, which never rejects. */
export function run(name, args, options = {}) {
  return execa(process.execPath, [binOf(name), ...args], {
    reject: false,
    ...options,
    // Keep spools and databases out of the developer's home.
    env: { XDG_STATE_HOME: options.env?.XDG_STATE_HOME ?? scratch(), FAILFORM_REPORT: "", ...options.env },
  });
}

/** Starts a server executable, waits for its address, and stops it when the test ends. */
export async function serve(name, args, options = {}) {
  const child = run(name, args, { all: true, ...options });
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  let output = "";
  const url = await new Promise((resolve, reject) => {
    child.all.on("data", (chunk) => {
      output += chunk;
      const address = /listening on (\S+)\n/.exec(output);
      if (address) resolve(address[1]);
    });
    child.then(() => reject(new Error(`${name} ended before it listened:\n${output}`)));
  });
  return { url, child, output: () => output };
}

/** A folder holding `files` (path to content), removed when the test ends. `.sh` files are executable. */
export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "failform-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode: path.endsWith(".sh") ? 0o755 : 0o644 });
  }
  return folder;
}

/** Whether a process is alive. A zombie is not. */
export function isRunning(pid) {
  return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);
}
