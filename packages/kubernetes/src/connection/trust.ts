import { readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls, { type SecureContext } from "node:tls";
import { ignoringErrors } from "@failform/runtime/ignoring-errors";

// Where Go, and so kubectl, looks: the first bundle that exists, and every folder.
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/** As in Go, any of `authorities` ends a chain, whether or not it is a root. */
export function secureContextOf(
  authorities: string[],
  client: { cert?: string; key?: string } = {},
): SecureContext {
  const { cert, key } = client;
  return tls.createSecureContext({ ca: authorities, cert, key, allowPartialTrustChain: true });
}

/** Each on its own, since Node.js stops reading a bundle at the first that is damaged. */
export function certificatesIn(pem: string): string[] {
  return pem.match(/-----BEGIN (?:\w+ )?CERTIFICATE-----[^-]+-----END (?:\w+ )?CERTIFICATE-----/g) ?? [];
}

/** The system's store, or on a system with none the one in Node.js, and `$NODE_EXTRA_CA_CERTS`. */
export function systemAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = process.env;
  const bundle = SSL_CERT_FILE || BUNDLES.find(isFile);
  const folders = SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : FOLDERS;
  const system = [...[bundle, ...folders.flatMap(filesIn)].flatMap(certificatesAt), ...keychain()];
  return [
    ...new Set([
      ...(system.length > 0 ? system : tls.rootCertificates),
      ...certificatesAt(NODE_EXTRA_CA_CERTS),
    ]),
  ];
}

/** The store of macOS or Windows, which Node.js can read from 22.15. */
function keychain(): string[] {
  const read: unknown = Reflect.get(tls, "getCACertificates");
  return process.platform !== "linux" && typeof read === "function" ? read("system") : [];
}

/** Most of the places do not exist on any one system, and some hold files that only root may read. */
function certificatesAt(file: string | undefined): string[] {
  return file && isFile(file) ? certificatesIn(ignoringErrors(() => readFileSync(file, "latin1")) ?? "") : [];
}

function filesIn(folder: string): string[] {
  return ignoringErrors(() => readdirSync(folder))?.map((name) => join(folder, name)) ?? [];
}

function isFile(path: string): boolean {
  return ignoringErrors(() => statSync(path))?.isFile() === true;
}
