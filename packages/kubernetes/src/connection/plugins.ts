import type { RequestOptions } from "node:https";
import { Failure, toEnvelope } from "@failform/error-envelope";
import type { Access } from "./access.js";

type Apply = (options: RequestOptions) => Promise<void>;

/**
 * Credential plugins, auth providers and proxies are left to @kubernetes/client-node. Only the part
 * that the kubeconfig calls for is loaded.
 */
export function pluginFor(access: Access): (() => Promise<RequestOptions>) | undefined {
  const { user, cluster, source } = access;
  const load = user.authProvider || cluster.proxyUrl ? loadKubeConfig : user.exec ? loadExec : undefined;
  if (!load) return undefined;
  let apply: Promise<Apply> | undefined;
  let running: Promise<RequestOptions> | undefined;

  const run = async (): Promise<RequestOptions> => {
    const options = { headers: {} };
    try {
      apply ??= load(access);
      await (await apply)(options);
      return options;
    } catch (error) {
      const what = user.exec ? `the credential plugin "${user.exec.command}"` : "the auth provider or proxy";
      throw new Failure("CredentialsUnavailable", `${source}: ${what} failed`, {
        phase: "connect",
        fault: "user",
        cause: toEnvelope(error, { stack: false }),
        hint: user.exec?.installHint,
      });
    } finally {
      running = undefined;
    }
  };
  // Requests that start together share one run of the plugin.
  return () => {
    running ??= run();
    return running;
  };
}

async function loadExec({ user }: Access): Promise<Apply> {
  const { ExecAuth } = await import("@kubernetes/client-node/dist/exec_auth.js");
  const auth = new ExecAuth();
  // Plugins read the version to answer in from this variable, which the library does not set.
  const info = { apiVersion: user.exec.apiVersion, kind: "ExecCredential", spec: { interactive: false } };
  const env = [{ name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) }, ...(user.exec.env ?? [])];
  return (options) => auth.applyAuthentication({ ...user, exec: { ...user.exec, env } }, options);
}

async function loadKubeConfig({ cluster, user }: Access): Promise<Apply> {
  const { KubeConfig } = await import("@kubernetes/client-node/dist/config.js");
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  return (options) => config.applyToHTTPSOptions(options);
}
