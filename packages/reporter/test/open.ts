import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { createReporter } from "../src/index.js";

/** Long enough for any machine. A close ends as soon as everything is delivered. */
export const PATIENT = { timeoutMs: 45_000 };

/** Makes the pauses between retries pass at once, and leaves the longer deadlines as they are. */
export function skipPauses() {
  const real = setTimeout;
  const timers = vi.spyOn(globalThis, "setTimeout");
  timers.mockImplementation((action, ms, ...args) => real(action, ms <= 2000 ? 1 : ms, ...args));
  onTestFinished(() => timers.mockRestore());
}

/** Every name and every byte under a folder. */
export function contentsOf(folder) {
  const names = readdirSync(folder, { recursive: true });
  const files = names.filter((name) => name.endsWith(".json"));
  return [...names, ...files.map((name) => readFileSync(join(folder, name), "utf8"))].join("\n");
}

/** Leaves reports in a new spool, and sends nothing. */
export async function spool(to, messages, options) {
  const { reporter, spoolDir } = open(to, options);
  await reporter.close();
  await Promise.all(messages.map((message) => reporter.report(message)));
  return spoolDir;
}

export function open(to, options = {}) {
  const warnings = [];
  const spoolDir = options.spoolDir ?? scratch();
  const reporter = createReporter({
    source: "billing",
    to: [to].flat(),
    onWarning: (line) => warnings.push(line),
    ...options,
    spoolDir,
  });
  onTestFinished(() => reporter.close({ timeoutMs: 0 }));
  return { reporter, warnings, spoolDir };
}

/** A service that uses the CommonJS build. */
export function service(options, body, flags = []) {
  const start = `const failform = require("@failform/reporter");
    const reporter = failform.createReporter(${JSON.stringify({ source: "billing", ...options })});`;
  return execa(process.execPath, [...flags, "-e", `${start} (async () => { ${body} })()`], {
    cwd: root,
    reject: false,
  });
}

/** Enough to pass the size at which repeats are folded, and the count from which a queue is long. */
export const STORM = 1200;

/** Reports one cause many times at once. They are long, so it is their size that folds them, and no clock. */
export function storm(reporter, calls = STORM) {
  // Numbers of one length, as a fingerprint cuts a long message before it takes them out.
  const fail = (n) =>
    reporter.report(`request ${10_000 + n} ${"was refused ".repeat(330)}`, { subject: `order/${n}` });
  return Promise.all(Array.from({ length: calls }, (_, n) => fail(n)));
}
