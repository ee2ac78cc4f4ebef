import { connect } from "@failform/kubernetes";
import { exposedPort } from "../../registry/exposed-port.js";
import type { Scheduler, SchedulerOptions } from "../scheduler.js";
import { deploy } from "./deploy.js";
import { claimNamespace, deleteNamespace, ownsNamespace, requireNamespace } from "./namespace.js";
import { ingressOf, serviceOf } from "./network.js";
import { apply, listNodes, refIn } from "./objects.js";
import { listPods, readLogs } from "./pods.js";
import { restartPods } from "./restart.js";
import { runPod } from "./run.js";

/** Each app is a namespace, and each of its process types a Deployment. */
export async function kubernetesScheduler(options: SchedulerOptions): Promise<Scheduler> {
  const cluster = await connect();
  const context = { ...options, cluster };
  options.log(`deploying to the cluster at ${cluster.server}`);
  return {
    isEmbedded: false,
    keepsAppsApart: true,
    async create(app, signal) {
      await claimNamespace(cluster, app, { signal });
      await apply(cluster, serviceOf(app), { signal });
    },
    destroy: (app, signal) => deleteNamespace(cluster, app, signal),
    unenforced: () => [],
    canPlace: async (tags) => (await listNodes(cluster, tags)).length > 0,
    async portOf(image, { tags, registry }, signal) {
      const nodes = await listNodes(cluster, tags, { signal });
      const architectures = [...new Set(nodes.flatMap(({ status }) => status?.nodeInfo?.architecture ?? []))];
      return exposedPort({ image, login: registry, architectures, signal });
    },
    deploy: (workload, rollout) => deploy(context, workload, rollout),
    async route(app, domains) {
      await requireNamespace(cluster, app, {});
      if (domains.length > 0) await apply(cluster, ingressOf(app, domains, options.domain), {});
      else await cluster.delete(refIn(app, "Ingress", app.id));
    },
    pods: async (app) => ((await ownsNamespace(cluster, app)) ? listPods(cluster, app) : []),
    logs: async (app, lines) => ((await ownsNamespace(cluster, app)) ? readLogs(cluster, app, lines) : []),
    restart: (workload, pods, signal) => restartPods(context, workload, pods, signal),
    run: (workload, command, signal) => runPod(context, workload, command, signal),
    close: async () => cluster.close(),
  };
}
