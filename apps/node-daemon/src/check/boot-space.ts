import { statfsSync } from "node:fs";
import type { Envelope } from "@failform/error-envelope";
import { failures } from "../failures/table.js";
import type { Host } from "../host/host.js";

const MIB = 2 ** 20;
// More than any kernel and initramfs take, so that a large disk is not reported for its last tenth.
const PLENTY = 512 * MIB;

export function checkBootSpace({ tree, programs }: Host): Envelope[] {
  const boot = tree.stat("/boot");
  // A snapshot's /boot is on this machine's disk, which says nothing about the host.
  if (!boot || (!programs && boot.dev === tree.stat("/")?.dev)) return [];
  const { blocks, bavail, bsize } = statfsSync(tree.locate(tree.resolve("/boot")));
  if (bavail >= blocks / 10 || bavail * bsize >= PLENTY) return [];
  const message = "/boot is at least 90% full, so the next update may fail to finalize";
  const hint = "remove old deployments, as with `rpm-ostree cleanup -r` or `ostree admin undeploy`";
  const details = {
    freeMiB: Math.floor((bavail * bsize) / MIB),
    sizeMiB: Math.round((blocks * bsize) / MIB),
  };
  return [failures.envelope("BootNearlyFull", message, { hint, details })];
}
