import { isatty } from "node:tty";
import { toEnvelope } from "@failform/error-envelope";
import { parseDocument } from "yaml";
import { type Access, type ExecSettings, readPemBytes } from "../access.js";
import { runPlugin } from "./run-plugin.js";
import {
  bearer,
  type CredentialSource,
  type Credentials,
  cached,
  checkKeyPair,
  unavailable,
} from "./source.js";

/** A credential plugin, by the protocol `client.authentication.k8s.io`. */
export function execCredentials(exec: ExecSettings, access: Access): CredentialSource {
  const title = `${access.source}: the credential plugin "${exec.command}"`;
  const interactive = exec.interactiveMode !== "Never" && isatty(0);
  return cached({
    title,
    // One that reads no input may still show an address to log in at.
    attended: interactive || isatty(2),
    async issue(signal) {
      if (exec.interactiveMode === "Always" && !interactive) {
        throw unavailable(`${title} needs a terminal, and standard input is not one`, {
          hint: "its interactiveMode is Always: run this on a terminal, or use other credentials",
        });
      }
      const spec = { cluster: exec.provideClusterInfo ? clusterInfo(access) : undefined, interactive };
      const info = JSON.stringify({ kind: "ExecCredential", apiVersion: exec.apiVersion, spec });
      const env = { ...exec.env, KUBERNETES_EXEC_INFO: info };
      return credentialsIn(await runPlugin({ ...exec, env }, { title, interactive, signal }), title);
    },
  });
}

function clusterInfo({ cluster, source }: Access): object {
  const ca = readPemBytes(cluster.ca ?? {}, "certificate authority", source);
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.insecure || undefined,
    "certificate-authority-data": ca.toString("base64") || undefined,
    "proxy-url": cluster.proxyUrl,
    "disable-compression": cluster.disableCompression || undefined,
    config: cluster.pluginConfig ?? null,
  };
}

/** No message quotes the output, which may hold a credential. */
function credentialsIn(output: string, title: string): Credentials {
  // kubectl takes YAML as well as JSON. Every value is text, even a token of digits.
  const answer = parseDocument(output, {
    schema: "failsafe",
    customTags: ["null"],
    uniqueKeys: false,
    logLevel: "silent",
  });
  if (answer.errors.length > 0 || !answer.hasIn(["status"])) {
    throw unavailable(`${title} ${output.trim() ? "did not print an ExecCredential" : "printed nothing"}`, {
      hint: "its standard output must be one ExecCredential with a status, and nothing else",
    });
  }
  const [token, cert, key, expiry] = [
    "token",
    "clientCertificateData",
    "clientKeyData",
    "expirationTimestamp",
  ].map((field) => answer.getIn(["status", field])?.toString() || undefined);
  if (!token && !cert && !key) throw unavailable(`${title} gave neither a token nor a certificate`);
  const authorization = token && bearer(token);
  if (authorization === null)
    throw unavailable(`${title} gave a token with a line break or a character outside ASCII`);
  try {
    if (cert || key) checkKeyPair(cert, key);
  } catch (error) {
    const cause = toEnvelope(error, { stack: false });
    throw unavailable(`${title} gave a certificate and key that cannot be used`, { cause });
  }
  // A plugin in Go may print its zero time, in the year 1, for "never".
  const expiresAt = expiry && !expiry.startsWith("0001-") ? Date.parse(expiry) : undefined;
  if (Number.isNaN(expiresAt)) throw unavailable(`${title} gave an expirationTimestamp that is not a time`);
  return { authorization, cert, key, expiresAt };
}
