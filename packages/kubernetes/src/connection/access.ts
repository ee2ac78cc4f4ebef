import { readFileSync } from "node:fs";
import { type Failure, toEnvelope } from "@failform/error-envelope";
import { isLoopback } from "@failform/runtime/loopback";
import { failures } from "../failures/table.js";

/** Where a cluster is and who we are there, before any file of it has been read. */
export interface Access {
  /** Where these settings came from, for messages. */
  source: string;
  cluster: ClusterSettings;
  user: UserSettings;
  namespace?: string;
}

export interface ClusterSettings {
  server: string;
  ca?: PemSource;
  insecure?: boolean;
  tlsServerName?: string;
  proxyUrl?: string;
  /** These two are only passed on to a credential plugin. */
  disableCompression?: boolean;
  pluginConfig?: unknown;
}

export interface UserSettings {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  cert?: PemSource;
  key?: PemSource;
  exec?: ExecSettings;
  authProvider?: AuthProviderSettings;
  impersonation?: Impersonation;
}

/** A file, or else base64. */
export interface PemSource {
  file?: string;
  data?: string;
}

export interface ExecSettings {
  command: string;
  args: string[];
  env: Record<string, string>;
  apiVersion?: string;
  installHint?: string;
  provideClusterInfo: boolean;
  interactiveMode: "Never" | "IfAvailable" | "Always";
}

export type ProviderConfig = Record<string, string | undefined>;

export interface AuthProviderSettings {
  name: string;
  config: ProviderConfig;
  /** The config as the kubeconfig has it by now. */
  reload(): ProviderConfig;
  save(changes: Record<string, string>): Promise<void>;
}

export interface Impersonation {
  user: string;
  uid?: string;
  groups: string[];
  extra: Record<string, string[]>;
}

export function invalidConfig(message: string, facts?: { cause?: unknown; hint?: string }): Failure {
  return failures.error("InvalidKubeconfig", message, { retryable: false, ...facts });
}

export function readSetting(file: string, what: string, source: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw invalidConfig(`${source}: cannot read the ${what}`, { cause: toEnvelope(error, { stack: false }) });
  }
}

export function readPemBytes({ file, data = "" }: PemSource, what: string, source: string): Buffer {
  return file ? readSetting(file, what, source) : Buffer.from(data, "base64");
}

/** An empty file counts as none. */
export function readPem(pem: PemSource | undefined, what: string, source: string): string | undefined {
  const { file, data } = pem ?? {};
  const text = readPemBytes({ file, data }, what, source).toString();
  if (text.includes("-----BEGIN ")) return text;
  if (!(file ? text : data)) return undefined;
  throw invalidConfig(
    `${source}: the ${what} ${file ? `in ${file} is not PEM` : "is not base64-encoded PEM"}`,
  );
}

/** Credentials do not cross a network in the clear. A name under `localhost` may be asked of DNS. */
export function mayCarryCredentials({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (isLoopback(hostname) && !hostname.includes(".localhost"));
}
