import { existsSync } from "node:fs";
import { isIPv6 } from "node:net";
import { type Access, readSetting } from "./access.js";

const FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";
const source = "the pod's service account";

/** Null outside a pod, and in one that has no token mounted. */
export function serviceAccountAccess(): Access | null {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, POD_NAMESPACE } = process.env;
  const tokenFile = `${FOLDER}/token`;
  if (!host || !existsSync(tokenFile)) return null;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port || 443}`;
  const [caFile, namespaceFile] = [`${FOLDER}/ca.crt`, `${FOLDER}/namespace`].map((file) =>
    existsSync(file) ? file : undefined,
  );
  return {
    source,
    cluster: { server, ca: { file: caFile } },
    user: { tokenFile },
    namespace:
      POD_NAMESPACE || (namespaceFile && readSetting(namespaceFile, "namespace", source).toString().trim()),
  };
}
