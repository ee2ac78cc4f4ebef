import { readProc } from "@failform/runtime/processes";

/** A soft limit of this process. */
export function ownLimit(name: "address space" | "open files"): number {
  const line = new RegExp(`^Max ${name} +(?<soft>\\d+)`, "m").exec(readProc(process.pid, "limits"));
  return Number(line?.groups?.soft ?? Infinity);
}
