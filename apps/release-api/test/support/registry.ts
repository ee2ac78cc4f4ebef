// Debian's docker-registry, serving the lab's images with other settings.
import { createHash, randomUUID, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";

export const LOGIN = { username: "me", password: "registry-pass" };
const HTPASSWD = "me:$2b$04$11RSxXuIIujSU720x77KbuQvN6EKHdpJeGsKJMfRFTlgy0cnnUR4m\n";
const MANIFEST = "application/vnd.docker.distribution.manifest.v2+json";
const LIST = "application/vnd.docker.distribution.manifest.list.v2+json";

/** Gives its host. With `inLab` it listens in the cluster's network, where the kubelet can pull from it. */
export async function startRegistry(lab, { auth = undefined, tls = undefined, inLab = false } = {}) {
  const storage = { filesystem: { rootdirectory: join(lab.env.CLUSTER_DIR, "registry") } };
  const config = JSON.stringify({ version: 0.1, storage, auth, http: { addr: "127.0.0.1:0", tls } });
  const args = ["serve", join(lab.scratch({ "config.yaml": config }), "config.yaml")];
  const options = { reject: false, buffer: false, stdout: "ignore" };
  const child = inLab
    ? lab.run(["docker-registry", ...args], options)
    : execa("docker-registry", args, options);
  lab.defer(async () => {
    child.kill();
    await child;
  });
  let log = "";
  return new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      log += chunk;
      const port = /listening on 127\.0\.0\.1:(\d+)/.exec(log)?.[1];
      if (port) resolve(`localhost:${port}`);
    });
    child.then(() => reject(new Error(`the registry ended:\n${log}`)));
  });
}

export function basicAuth(lab) {
  return { htpasswd: { realm: "lab", path: join(lab.scratch({ users: HTPASSWD }), "users") } };
}

/** A token service that grants what is asked to `LOGIN`, and nothing to anyone else. */
export async function tokenAuth(lab) {
  const certificate = new X509Certificate(readFileSync(lab.caFile));
  const key = readFileSync(join(lab.env.CLUSTER_DIR, "tls.key"));
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const { port } = await listen((request, response) => {
    const asked = new URL(request.url, "http://localhost").searchParams;
    const [type, name, action] = asked.get("scope").split(":");
    const isKnown = request.headers.authorization === `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`;
    const now = Math.floor(Date.now() / 1000);
    const claims = {
      iss: "lab",
      aud: asked.get("service"),
      nbf: now - 60,
      exp: now + 300,
      jti: randomUUID(),
    };
    const signed = [
      { typ: "JWT", alg: "RS256", x5c: [certificate.raw.toString("base64")] },
      { ...claims, access: isKnown ? [{ type, name, actions: [action] }] : [] },
    ].map(encode);
    const signature = sign("sha256", Buffer.from(signed.join(".")), key).toString("base64url");
    response.end(JSON.stringify({ token: [...signed, signature].join(".") }));
  }, lab.defer);
  const realm = `http://localhost:${port}/token`;
  return { token: { realm, service: "lab registry", issuer: "lab", rootcertbundle: lab.caFile } };
}

/** Pushes `NAME:1`, an index with a variant for each architecture, which exposes that port. */
export async function pushExposing(lab, name, command, ports) {
  await lab.push(`${name}:plain`, ["sh", "-c", command]);
  const base = `http://${await startRegistry(lab)}/v2/${name}`;
  const get = async (path) => (await fetch(`${base}/${path}`, { headers: { accept: MANIFEST } })).json();
  async function put(mediaType, document, urlOf) {
    const body = JSON.stringify(document);
    const digest = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    const response = await fetch(urlOf(digest), {
      method: "PUT",
      body,
      headers: { "content-type": mediaType },
    });
    expect(response.status, await response.text()).toBe(201);
    return { mediaType, digest, size: body.length };
  }
  const plain = await get("manifests/plain");
  const image = await get(`blobs/${plain.config.digest}`);
  const manifests = [];
  for (const [architecture, port] of Object.entries(ports)) {
    const upload = (await fetch(`${base}/blobs/uploads/`, { method: "POST" })).headers.get("location");
    const exposing = { ...image, architecture, config: { ...image.config, ExposedPorts: { [port]: {} } } };
    const config = await put(plain.config.mediaType, exposing, (digest) => `${upload}&digest=${digest}`);
    const variant = await put(MANIFEST, { ...plain, config }, (digest) => `${base}/manifests/${digest}`);
    manifests.push({ ...variant, platform: { os: "linux", architecture } });
  }
  await put(LIST, { schemaVersion: 2, mediaType: LIST, manifests }, () => `${base}/manifests/1`);
}

/** A server on loopback for this test. `seen` has each request's URL and authorization. */
export async function listen(handle, defer = onTestFinished) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push([request.url, request.headers.authorization]);
    handle(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  defer(() => void server.close().closeAllConnections());
  return { port: server.address().port, seen };
}
