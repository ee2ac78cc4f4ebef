import { parseArgs } from "node:util";
import { Session } from "@failform/cli-kit";
import { vi } from "vitest";
import { apply } from "../../src/commands/apply.js";
import { check } from "../../src/commands/check.js";
import { saved } from "./configs.js";
import { sabotageChanges } from "./sabotage.mjs";

const FLAGS = {
  role: { type: "string" },
  journal: { type: "string" },
  force: { type: "boolean" },
  "dry-run": { type: "boolean" },
};

/** As `onRoot`, without the cost of a process. One at a time, as it takes over the standard streams. */
export async function callOnRoot(command, root, config, args = [], { sabotage } = {}) {
  const path = typeof config === "string" ? config : saved(config);
  const { "dry-run": dryRun, ...flags } = parseArgs({ args, options: FLAGS }).values;
  const session = new Session("failform-node-daemon", {});
  session.flags = { json: true };
  // The real one would take over the test runner's signals.
  Object.defineProperty(session, "signal", { value: new AbortController().signal });

  const streams = [process.stdout, process.stderr].map((to) => vi.spyOn(to, "write").mockReturnValue(true));
  const restore = sabotage && sabotageChanges(sabotage);
  try {
    await { apply, check }
      [command]([path], { root, dryRun, ...flags }, session)
      .catch((error) => session.finish({ error }));
    const [stdout, stderr] = streams.map(({ mock }) => mock.calls.map(([text]) => text).join(""));
    return { exitCode: session.exitCode, stdout, stderr, ...JSON.parse(stdout) };
  } finally {
    restore?.();
    for (const stream of streams) stream.mockRestore();
  }
}
