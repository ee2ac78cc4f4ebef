import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent, type RequestOptions } from "node:https";
import { createSecureContext } from "node:tls";
import { toEnvelope } from "@failform/error-envelope";
import type { Endpoint } from "../api/transport.js";
import { type Access, invalidConfig, readSetting } from "./access.js";
import { pluginFor } from "./plugins.js";

// `timeout` closes idle connections before a network change can leave them dead in the pool.
const POOL = { keepAlive: true, keepAliveMsecs: 15_000, timeout: 4000 };

/** Reads and checks the certificates and the token now, so that a bad one is not taken for an outage. */
export function openEndpoint(access: Access): Endpoint {
  const url = serverOf(access);
  const secure = url.protocol === "https:";
  const agent = secure ? new HttpsAgent(POOL) : new HttpAgent(POOL);
  const tls = secure ? certificatesOf(access) : {};
  // As with kubectl, credentials do not cross a network in the clear.
  const trusted = secure || /^(?:localhost|127(?:\.\d+){3}|\[::1])$/.test(url.hostname);
  const plugin = pluginFor(access);
  headersOf(access);

  return {
    server: url.origin + url.pathname.replace(/\/$/, ""),
    async authorize() {
      const extra = await plugin?.();
      return { agent, ...tls, ...extra, headers: trusted ? { ...extra?.headers, ...headersOf(access) } : {} };
    },
    close: () => agent.destroy(),
  };
}

function serverOf({ cluster: { server }, source }: Access): URL {
  const address = server.includes("://") ? server : `https://${server}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw invalidConfig(`${source}: the server "${server}" is not an http or https URL`);
}

function certificatesOf({ cluster, user, source }: Access): RequestOptions {
  const read = (what: string, file?: string, data?: string): Buffer | undefined => {
    if (!file && !data) return undefined;
    const pem = file ? readSetting(file, what, source) : Buffer.from(String(data), "base64");
    if (pem.includes("-----BEGIN ")) return pem;
    throw invalidConfig(
      `${source}: the ${what} ${file ? `in ${file} is not PEM` : "is not base64-encoded PEM"}`,
    );
  };
  const certificates = {
    ca: cluster.skipTLSVerify ? undefined : read("certificate authority", cluster.caFile, cluster.caData),
    cert: read("client certificate", user.certFile, user.certData),
    key: read("client key", user.keyFile, user.keyData),
  };
  try {
    createSecureContext(certificates);
  } catch (error) {
    throw invalidConfig(`${source}: the client certificate and key cannot be used`, {
      cause: toEnvelope(error, { stack: false }),
    });
  }
  return { ...certificates, rejectUnauthorized: !cluster.skipTLSVerify, servername: cluster.tlsServerName };
}

function headersOf({ user, tokenFile, source }: Access): Record<string, string> {
  const token = String(user.token || (tokenFile ? readSetting(tokenFile, "token file", source) : "")).trim();
  if (/[^ -~]/.test(token))
    throw invalidConfig(`${source}: the token has a line break or a character outside ASCII`);
  const headers: Record<string, string> = {};
  if (user.username)
    headers.Authorization = `Basic ${Buffer.from(`${user.username}:${user.password}`).toString("base64")}`;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (user.impersonateUser) headers["Impersonate-User"] = user.impersonateUser;
  return headers;
}
