import type { Connector } from "./context.js";

/** Each is loaded only when it is asked for. */
export const CONNECTORS: Record<string, () => Promise<{ connector: Connector }>> = {
  maas2: () => import("./maas2/maas2.js"),
  muxpi: () => import("./muxpi/muxpi.js"),
  noprovision: () => import("./noprovision.js"),
};

export const STAGES = ["provision", "firmware_update", "runtest", "allocate", "reserve", "cleanup"] as const;
export type Stage = (typeof STAGES)[number];
