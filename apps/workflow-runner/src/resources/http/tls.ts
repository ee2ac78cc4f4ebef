import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ConnectionOptions, DetailedPeerCertificate, PeerCertificate, SecureVersion } from "node:tls";
import { checkServerIdentity } from "node:tls";
import { asText } from "../../data/json.js";
import type { Fields } from "../../fields/fields.js";
import { BOOLEAN, integerIn, type Kind, STRING } from "../../fields/kinds.js";

export interface TlsSettings {
  options: ConnectionOptions;
  caFile: string | undefined;
  caPath: string | undefined;
}

const VERSIONS: SecureVersion[] = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];

// Ruby spells one TLSv1_2, TLS1_2 or 771.
const VERSION: Kind<SecureVersion> = {
  expected: "a TLS version such as TLSv1_2",
  read(value) {
    if (typeof value === "number") return VERSIONS[value - 0x301];
    const match = /^TLSv?1(?:[._](\d))?$/.exec(asText(value));
    return match ? VERSIONS[Number(match[1] ?? 0)] : undefined;
  },
};

const CIPHERS: Kind<string> = {
  expected: "a string or an array",
  read: (value) => (Array.isArray(value) ? value.join(":") : STRING.read(value)),
};

export function readTls(fields: Fields): TlsSettings {
  const verify = fields.optional("Verify", BOOLEAN) ?? true;
  const mode = fields.optional("VerifyMode", integerIn(0));
  const verifyHostname = fields.optional("VerifyHostname", BOOLEAN) ?? true;
  const depth = fields.optional("VerifyDepth", integerIn(0)) ?? Infinity;
  const version = fields.optional("Version", VERSION);
  const options: ConnectionOptions = {
    rejectUnauthorized: mode === undefined ? verify : mode !== 0,
    servername: fields.optional("Hostname", STRING),
    minVersion: fields.optional("MinVersion", VERSION) ?? version,
    maxVersion: fields.optional("MaxVersion", VERSION) ?? version,
    ciphers: fields.optional("Ciphers", CIPHERS),
    checkServerIdentity(host, certificate) {
      if (intermediatesOf(certificate) > depth)
        return new Error("the certificate chain is longer than VerifyDepth allows");
      return verifyHostname ? checkServerIdentity(host, certificate) : undefined;
    },
  };
  return { options, caFile: fields.optional("CaFile", STRING), caPath: fields.optional("CaPath", STRING) };
}

export async function tlsOptions({ options, caFile, caPath }: TlsSettings): Promise<ConnectionOptions> {
  const entries = caPath ? await readdir(caPath, { withFileTypes: true }) : [];
  const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => join(caPath ?? "", name));
  const ca = await Promise.all([...(caFile ? [caFile] : []), ...files].map((file) => readFile(file)));
  // A key that is there but undefined would replace Node.js's default.
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { ...Object.fromEntries(given), ...((caFile || caPath) && { ca }) };
}

function intermediatesOf(leaf: PeerCertificate & Partial<DetailedPeerCertificate>): number {
  // The root is its own issuer.
  const issuers = new Set<string>();
  for (
    let issuer = leaf.issuerCertificate;
    issuer && !issuers.has(issuer.fingerprint256);
    issuer = issuer.issuerCertificate
  )
    issuers.add(issuer.fingerprint256);
  return issuers.size - 1;
}
