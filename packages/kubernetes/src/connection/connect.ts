import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { type Cluster, openCluster } from "../api/cluster.js";
import { type Access, invalidConfig, readSetting } from "./access.js";
import { openEndpoint } from "./endpoint.js";

export interface ConnectOptions {
  /** By default `$KUBECONFIG`, then `~/.kube/config`, then the pod's service account. */
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  /** The API server's URL. With it, no kubeconfig is read. */
  server?: string;
  token?: string;
  /** Read again for each request, so it may be rotated. */
  tokenFile?: string;
  caFile?: string;
  /** `false` accepts any certificate. */
  verify?: boolean;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds the cluster and the credentials, and sends nothing yet. Rejects with `InvalidKubeconfig`. */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  const access = await findAccess(options);
  const { token, tokenFile, caFile, verify } = options;
  if (token || tokenFile) Object.assign(access, { user: { name: "token", token }, tokenFile });
  if (caFile) access.cluster = { ...access.cluster, caFile };
  if (verify !== undefined) access.cluster = { ...access.cluster, skipTLSVerify: !verify };
  return openCluster(openEndpoint(access), options.namespace || access.namespace || "default");
}

async function findAccess({ server, kubeconfig, context }: ConnectOptions): Promise<Access> {
  if (server) return accessTo(server, "the connection options");

  const { KUBECONFIG, KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  const named = kubeconfig ? [kubeconfig] : (KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const candidates = named.length > 0 ? named : [join(homedir(), ".kube", "config")];
  const files = candidates.filter((file) => existsSync(file));
  if (files.length > 0) return (await import("./kubeconfig.js")).readKubeconfig(files, context);

  if (named.length > 0) throw invalidConfig(`kubeconfig ${named.join(", ")} does not exist`);
  if (!host || context) {
    throw invalidConfig(`no cluster is configured: ${candidates[0]} does not exist`, {
      hint: "name a kubeconfig, or set KUBECONFIG",
    });
  }
  const access = accessTo(
    `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    "the pod's service account",
  );
  const namespaceFile = `${SERVICE_ACCOUNT}/namespace`;
  return {
    ...access,
    cluster: { ...access.cluster, caFile: `${SERVICE_ACCOUNT}/ca.crt` },
    tokenFile: `${SERVICE_ACCOUNT}/token`,
    namespace: existsSync(namespaceFile)
      ? readSetting(namespaceFile, "namespace", access.source).toString().trim()
      : undefined,
  };
}

function accessTo(server: string, source: string): Access {
  return { source, cluster: { name: "cluster", server, skipTLSVerify: false }, user: { name: "user" } };
}
