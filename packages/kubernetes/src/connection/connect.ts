import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type Cluster, openCluster } from "../api/cluster.js";
import { type Access, invalidConfig } from "./access.js";
import { openEndpoint } from "./endpoint.js";
import { serviceAccountAccess } from "./service-account.js";

/** Where the cluster is, and who we are there. */
export interface ConnectOptions {
  /** By default `$KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  /** By default the kubeconfig's current one. */
  context?: string;
  /** In place of the context's. */
  namespace?: string;
  /** The API server's URL. With it, no kubeconfig is read. */
  server?: string;
  /** A bearer token, in place of the kubeconfig's credentials. */
  token?: string;
  /** Read again for each request, so it may be rotated. `token` stands in until it can be read. */
  tokenFile?: string;
  /** The certificate authority to trust, as PEM. */
  caFile?: string;
  /** `false` accepts any certificate. */
  verify?: boolean;
}

/**
 * Finds the cluster and the credentials, and sends nothing yet. Rejects with `InvalidKubeconfig`.
 *
 * @example const nodes = await (await connect({ context: "lab" })).list({ apiVersion: "v1", kind: "Node" });
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  const access = await findAccess(options);
  const { token, tokenFile, caFile, verify } = options;
  if (token || tokenFile) access.user = { token, tokenFile, impersonation: access.user.impersonation };
  if (caFile) access.cluster.ca = { file: caFile };
  if (verify !== undefined) access.cluster.insecure = !verify;
  return openCluster(await openEndpoint(access), options.namespace || access.namespace || "default");
}

async function findAccess({ server, kubeconfig, context }: ConnectOptions): Promise<Access> {
  if (server) {
    const url = server.includes("://") ? server : `https://${server}`;
    return { source: "the connection options", cluster: { server: url }, user: {} };
  }

  const named = kubeconfig ? [kubeconfig] : (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const candidates = named.length > 0 ? named : [join(homedir(), ".kube", "config")];
  const files = [...new Set(candidates)].filter((file) => existsSync(file));
  const pod = serviceAccountAccess();
  if (files.length > 0) {
    const access = (await import("./kubeconfig/merge.js")).readKubeconfig(files, context, pod);
    return { ...access, namespace: access.namespace || pod?.namespace };
  }

  if (pod && !kubeconfig && !context) return pod;
  if (named.length > 0) throw invalidConfig(`kubeconfig ${named.join(", ")} does not exist`);
  throw invalidConfig(`no cluster is configured: ${candidates[0]} does not exist`, {
    hint:
      process.env.KUBERNETES_SERVICE_HOST && !pod
        ? "this pod has no service account token: set automountServiceAccountToken, or name a kubeconfig"
        : "name a kubeconfig, or set KUBECONFIG",
  });
}
