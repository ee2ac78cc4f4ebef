import { readFileSync } from "node:fs";
import type { Tree } from "./tree.js";

const CAP_SYS_PTRACE = 1 << 19;
const CAP_SYS_ADMIN = 1 << 21;

/** Even `bootc status` prepares to write, and looks at the mount namespace of PID 1. An observer may do neither. */
export function mayRunBootc(): boolean {
  const [, bits = "0"] = /^CapEff:\s*\w*(\w{8})$/m.exec(readFileSync("/proc/self/status", "utf8")) ?? [];
  const needed = CAP_SYS_ADMIN | CAP_SYS_PTRACE;
  return (Number.parseInt(bits, 16) & needed) === needed;
}

/** The origin file of bootc's composefs backend. The root's mount names it, even after a soft reboot. */
export function composefsOrigin(tree: Tree): string | undefined {
  const root = /^(?:\S+ ){4}\/ .* - \S+ composefs:([\da-f]+) /m;
  const [, id] = root.exec(tree.text("/proc/1/mountinfo") ?? "") ?? [];
  return id && tree.text(`/sysroot/state/deploy/${id}/${id}.origin`);
}
