import type { ClusterSettings, ExecSettings, Impersonation, UserSettings } from "../access.js";
import type { Fields } from "./fields.js";

const PLUGIN_EXTENSION = "client.authentication.k8s.io/exec";
const INTERACTIVE_MODES = ["Never", "IfAvailable", "Always"] as const;

export function clusterOf(cluster: Fields): ClusterSettings {
  const server = cluster.required("server").trim();
  const ca = cluster.pem("certificate-authority");
  const insecure = cluster.flag("insecure-skip-tls-verify");
  return {
    server: server.includes("://") ? server : `${ca || insecure ? "https" : "http"}://${server}`,
    ca,
    insecure,
    tlsServerName: cluster.text("tls-server-name"),
    proxyUrl: cluster.text("proxy-url"),
    disableCompression: cluster.flag("disable-compression"),
    pluginConfig: cluster
      .mappings("extensions")
      .find((extension) => extension.text("name") === PLUGIN_EXTENSION)
      ?.raw("extension"),
  };
}

export function userOf(user: Fields): UserSettings {
  const cert = user.pem("client-certificate");
  const key = user.pem("client-key");
  if (cert && !key) throw user.invalid("client-key", "is missing, and the client certificate needs it");
  return {
    token: user.text("token"),
    // The second is @kubernetes/client-node's spelling.
    tokenFile: user.path("tokenFile") ?? user.path("token-file"),
    username: user.text("username"),
    password: user.text("password"),
    cert,
    key,
    exec: user.raw("exec") ? execOf(user.mapping("exec")) : undefined,
    impersonation: impersonationOf(user),
  };
}

function execOf(exec: Fields): ExecSettings {
  const command = exec.required("command");
  const mode = exec.text("interactiveMode") ?? "IfAvailable";
  const interactiveMode = INTERACTIVE_MODES.find((known) => known === mode);
  if (!interactiveMode) throw exec.invalid("interactiveMode", "must be Never, IfAvailable or Always");
  const env = exec.mappings("env").map((entry) => [entry.required("name"), entry.text("value") ?? ""]);
  return {
    command: (/[/\\]/.test(command) && exec.path("command")) || command,
    args: exec.texts("args"),
    env: Object.fromEntries(env),
    apiVersion: exec.text("apiVersion"),
    installHint: exec.text("installHint"),
    provideClusterInfo: exec.flag("provideClusterInfo"),
    interactiveMode,
  };
}

function impersonationOf(user: Fields): Impersonation | undefined {
  const name = user.text("as");
  const uid = user.text("as-uid");
  const groups = user.texts("as-groups");
  const extras = user.mapping("as-user-extra");
  const extra = Object.fromEntries(extras.keys().map((key) => [key, extras.texts(key)]));
  if (name) return { user: name, uid, groups, extra };
  // To go on would be to act with the user's own rights, which are the ones that they meant to give up.
  if (uid || groups.length > 0 || extras.keys().length > 0)
    throw user.invalid("as", "is missing, and as-uid, as-groups and as-user-extra need it");
  return undefined;
}
