import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "@failform/test-support/executables";
import { eventually } from "./controller.js";

export const SLEEPER = { image: "shop:1", procfile: { web: "exec sleep 600" } };

/** A settling time that no crash can miss, however loaded the machine. A good deploy would take this long. */
export const PATIENT = "40";

/** A command that stays up, and notes the id of each process that runs it. */
export function tracked() {
  const file = join(scratch(), "pids");
  const pids = () =>
    existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];
  return {
    command: `echo $$ >> ${file}; exec sleep 600`,
    alive: () => pids().filter(isAlive),
    started: (count) =>
      eventually(() => {
        if (pids().length < count) throw new Error(`only ${pids().length} of ${count} have started`);
        return pids();
      }),
  };
}

/** A zombie, which a container's init may never reap, does not count. */
export function isAlive(pid) {
  try {
    const state = existsSync("/proc/self/stat")
      ? readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]
      : execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
    return !state.startsWith("Z");
  } catch {
    return false;
  }
}
