import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Makes a certificate and its key in `folder`, signed by `issuer` or else by itself. With no `names`, a CA. */
export function makeCertificate(folder, name, { issuer, names } = {}) {
  const [certFile, keyFile] = ["crt", "key"].map((ending) => join(folder, `${name}.${ending}`));
  const args = [
    "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
    ["-subj", `/CN=${name}`, "-out", certFile, "-keyout", keyFile],
    issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : [],
    names ? ["-addext", "basicConstraints=CA:FALSE", "-addext", `subjectAltName=${names}`] : [],
  ];
  execFileSync("openssl", args.flat(), { stdio: "pipe" });
  return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
}
