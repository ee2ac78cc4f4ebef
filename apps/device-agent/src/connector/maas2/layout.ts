import { z } from "zod";
import { failures } from "../../failures/table.js";

const UNITS = "BKMGT";
const id = z.string();
const maasId = z.union([z.string(), z.number()]).transform(String);
const size = z
  .union([
    z.number().positive(),
    z.string().regex(/^\d+(?:\.\d+)?[BKMGT]?$/i, "must be bytes, or end in K, M, G or T"),
  ])
  .transform((value) => {
    const unit = Math.max(UNITS.indexOf(String(value).slice(-1).toUpperCase()), 0);
    return Math.round(Number.parseFloat(String(value)) * 1000 ** unit);
  });

/** Testflinger's `disks`: a flat list in which each entry names the one that it stands on. */
export const layoutSchema = z.array(
  z.discriminatedUnion("type", [
    z.object({ type: z.literal("disk"), id, name: z.string().optional(), parent_disk_blkid: id.optional() }),
    z.object({
      type: z.literal("partition"),
      id,
      device: id,
      number: id.optional(),
      size: size.optional(),
      alloc_pct: z.number().positive().max(100).optional(),
    }),
    z.object({ type: z.literal("format"), id, volume: id, fstype: z.string(), label: z.string().nullish() }),
    z.object({ type: z.literal("mount"), id, device: id, path: z.string() }),
  ]),
);

export const blockDevicesSchema = z.array(
  z.object({
    id: maasId,
    type: z.string().default("physical"),
    size: z.coerce.number().default(0),
    partitions: z.array(z.object({ id: maasId })).default([]),
    filesystem: z.object({ mount_point: z.string().nullish() }).nullish(),
  }),
);

type Layout = z.infer<typeof layoutSchema>;
export type BlockDevice = z.infer<typeof blockDevicesSchema>[number];

export interface Filesystem {
  fstype: string;
  label?: string | null;
  mountPoint?: string;
}

export interface DiskPlan {
  blockId: string;
  name?: string;
  /** On the whole disk. */
  filesystem?: Filesystem;
  /** One without a size takes the rest of the disk. */
  partitions: { bytes?: number; filesystem?: Filesystem }[];
}

/** Fits a layout to a machine's disks, before anything is changed. `fault` is whose layout it is. */
export function planLayout(layout: Layout, devices: BlockDevice[], fault: string): DiskPlan[] {
  const refuse = (message: string): never => {
    throw failures.error("MaasStorageError", message, { fault, retryable: false });
  };
  const unused = new Set(layout);
  const take = <T extends Layout[number]>(entry: T): T =>
    unused.delete(entry)
      ? entry
      : refuse(`the ${entry.type} "${entry.id}" stands on two entries with one id`);
  const filesystemOn = (...names: (string | undefined)[]): Filesystem | undefined => {
    const formats = layout.filter((entry) => entry.type === "format");
    const format = formats.find((entry) => unused.has(entry) && names.includes(entry.volume));
    if (!format) return undefined;
    const mount = layout.filter((entry) => entry.type === "mount").find(({ device }) => device === format.id);
    return { fstype: take(format).fstype, label: format.label, mountPoint: mount && take(mount).path };
  };
  const free = devices.filter(({ type }) => type === "physical");

  const plan = layout
    .filter((entry) => entry.type === "disk")
    .map(take)
    .map((disk): DiskPlan => {
      const parts = layout
        .filter((entry) => entry.type === "partition")
        .filter(({ device }) => device === disk.id);
      const needed = parts.reduce((sum, part) => sum + (part.size ?? 0), 0);
      if (parts.reduce((sum, part) => sum + (part.alloc_pct ?? 0), 0) > 100)
        refuse(`the partitions of disk "${disk.id}" take more than 100%`);
      const { parent_disk_blkid: named } = disk;
      const block = free.find((device) => (named ? device.id === named : device.size >= needed));
      if (!block)
        return refuse(`the machine has no free disk ${named ?? `of ${needed} bytes`} for "${disk.id}"`);
      free.splice(free.indexOf(block), 1);
      const partitions = parts.map(take).map((part) => ({
        bytes: part.alloc_pct ? Math.floor((block.size * part.alloc_pct) / 100) : part.size,
        filesystem: filesystemOn(part.id, part.number, part.device),
      }));
      return {
        blockId: block.id,
        name: disk.name,
        partitions,
        filesystem: parts.length ? undefined : filesystemOn(disk.id),
      };
    });
  for (const entry of unused) refuse(`the ${entry.type} "${entry.id}" stands on nothing in the layout`);
  return plan;
}
