import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning, scratch } from "@failform/test-support/executables";
import { eventually } from "./controller.js";

export const SLEEPER = { image: "shop:1", procfile: { web: "exec sleep 600" } };

/** A settling time that no crash can miss, however loaded the machine. A good deploy would take this long. */
export const LONG_SETTLE_MS = 40_000;

/** A command that stays up, and notes the id of each process that runs it. */
export function tracked() {
  const file = join(scratch(), "pids");
  const pids = () =>
    existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];
  return {
    command: `echo $$ >> ${file}; exec sleep 600`,
    alive: () => pids().filter(isRunning),
    started: (count) =>
      eventually(() => {
        if (pids().length < count) throw new Error(`only ${pids().length} of ${count} have started`);
        return pids();
      }),
  };
}
