import type { Session } from "@failform/cli-kit";
import { describeFleet, fleetFailure, fleetOf } from "../cluster/fleet.js";
import { CALL, nodeRef } from "../cluster/nodes.js";
import { type ClusterFlags, openCluster } from "../cluster/open.js";
import { isPaused, listSlots } from "../cluster/slots.js";
import type { KubeNode } from "../node.js";

export async function status(flags: ClusterFlags & { namespace: string }, session: Session): Promise<void> {
  const cluster = await openCluster(flags);
  const [nodes, slots, paused] = await Promise.all([
    cluster.list<KubeNode>(nodeRef(), CALL),
    listSlots(cluster, flags.namespace),
    isPaused(cluster, flags.namespace),
  ]);
  const fleet = fleetOf(nodes, slots, paused);
  session.print(describeFleet(fleet, flags.namespace));
  await session.finish({ error: fleetFailure(fleet), fields: { ...fleet }, show: "nowhere" });
}
