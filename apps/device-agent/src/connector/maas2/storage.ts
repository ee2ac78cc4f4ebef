import { toEnvelope, toError } from "@failform/error-envelope";
import { z } from "zod";
import { renamed } from "../../failures/rename.js";
import type { Maas } from "./client.js";
import { type BlockDevice, blockDevicesSchema, type DiskPlan, type Filesystem } from "./layout.js";

export function readBlockDevices(maas: Maas): Promise<BlockDevice[]> {
  return asStorageError(maas, () => maas.read(["block-devices", "read", maas.node], blockDevicesSchema));
}

/** Replaces what is on the machine's disks, in MAAS's records. */
export function applyLayout(maas: Maas, plan: DiskPlan[], devices: BlockDevice[]): Promise<void> {
  return asStorageError(maas, async () => {
    maas.context.log(`laying out ${plan.length} of the disks of ${maas.node}`);
    for (const device of devices) if (device.type !== "virtual") await clear(maas, device);
    for (const disk of plan) await build(maas, disk);
  });
}

async function clear(maas: Maas, { id, partitions, filesystem }: BlockDevice): Promise<void> {
  for (const partition of partitions) await maas.call(["partition", "delete", maas.node, id, partition.id]);
  if (filesystem?.mount_point) await maas.call(["block-device", "unmount", maas.node, id]);
  if (filesystem) await maas.call(["block-device", "unformat", maas.node, id]);
}

async function build(maas: Maas, disk: DiskPlan): Promise<void> {
  const place = [maas.node, disk.blockId];
  const boots = [disk, ...disk.partitions].some(({ filesystem }) =>
    filesystem?.mountPoint?.startsWith("/boot"),
  );
  if (boots) await maas.call(["block-device", "set-boot-disk", ...place]);
  if (disk.name) await maas.call(["block-device", "update", ...place, `name=${disk.name}`]);
  await format(maas, "block-device", place, disk.filesystem);
  for (const { bytes, filesystem } of disk.partitions) {
    const size = bytes ? [`size=${bytes}`] : [];
    const { id } = await maas.read(["partitions", "create", ...place, ...size], z.object({ id: z.number() }));
    await format(maas, "partition", [...place, String(id)], filesystem);
  }
}

async function format(maas: Maas, kind: string, place: string[], filesystem?: Filesystem): Promise<void> {
  if (!filesystem) return;
  const { fstype, label, mountPoint } = filesystem;
  await maas.call([kind, "format", ...place, `fstype=${fstype}`, ...(label ? [`label=${label}`] : [])]);
  if (mountPoint) await maas.call([kind, "mount", ...place, `mount_point=${mountPoint}`]);
}

/** Testflinger's name for any failure of a storage call. */
async function asStorageError<T>(maas: Maas, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    maas.context.signal.throwIfAborted();
    throw toError(renamed("MaasStorageError", toEnvelope(error)));
  }
}
