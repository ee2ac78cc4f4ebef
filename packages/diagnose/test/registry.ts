import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const LAYER = Buffer.alloc(4096);
const CONFIG = Buffer.from('{"architecture":"amd64","os":"linux","rootfs":{"type":"layers","diff_ids":[]}}');

const refer = (mediaType, bytes) => ({
  mediaType,
  size: bytes.length,
  digest: `sha256:${createHash("sha256").update(bytes).digest("hex")}`,
});
const config = refer("application/vnd.oci.image.config.v1+json", CONFIG);
const layer = refer("application/vnd.oci.image.layer.v1.tar", LAYER);

const send =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const json = (status, value, type = "application/json") =>
  send(status, JSON.stringify(value), { "content-type": type });
const refuse = (status, code, message) => json(status, { errors: [{ code, message }] });
const page = (status) => send(status, "<html>Sorry</html>", { "content-type": "text/html" });
const image = (fields) =>
  json(200, { schemaVersion: 2, mediaType: MANIFEST, config, layers: [layer], ...fields }, MANIFEST);

const FAULTS = {
  missing: { manifest: refuse(404, "MANIFEST_UNKNOWN", "manifest unknown") },
  unnamed: { manifest: refuse(404, "NAME_UNKNOWN", "repository name not known to registry") },
  harbor: { manifest: refuse(404, "NOT_FOUND", "artifact shop/web:9 not found") },
  page404: { manifest: page(404) },
  empty404: { manifest: send(404, "") },
  private: { manifest: refuse(401, "UNAUTHORIZED", "authentication required") },
  denied: { manifest: refuse(403, "DENIED", "requested access to the resource is denied") },
  page403: { manifest: page(403) },
  quota: { manifest: refuse(403, "DENIED", "Quota has been exceeded on namespace") },
  page408: { manifest: page(408) },
  page429: { manifest: send(429, "<html>Sorry</html>", { "retry-after": "0" }) },
  page500: { manifest: page(500) },
  dropped: { manifest: (response) => response.destroy() },
  chart: {
    manifest: image({ config: { ...config, mediaType: "application/vnd.cncf.helm.config.v1+json" } }),
  },
  foreign: {
    manifest: json(
      200,
      {
        schemaVersion: 2,
        manifests: [{ ...refer(MANIFEST, CONFIG), platform: { os: "plan9", architecture: "mips" } }],
      },
      "application/vnd.oci.image.index.v1+json",
    ),
  },
  layer404: { layer: refuse(404, "BLOB_UNKNOWN", "blob unknown to registry") },
  layer502: { layer: page(502) },
  cut: { layer: send(200, LAYER.subarray(100), { "content-length": LAYER.length, connection: "close" }) },
  corrupt: { layer: send(200, Buffer.alloc(LAYER.length, 1)) },
  token403: { token: page(403) },
  token401: { token: refuse(401, "UNAUTHORIZED", "incorrect username or password") },
  token503: { token: page(503) },
  sound: {},
};

/** A registry on loopback that fails as the first part of the repository's name says. */
export async function startRegistry() {
  const server = createServer(({ url, headers }, response) => {
    const fault = FAULTS[/(?:^\/v2\/|repository%3A)(\w+)/.exec(url)?.[1]] ?? {};
    let answer = send(401, "", { "www-authenticate": `Bearer realm="http://${headers.host}/token"` });
    if (url.startsWith("/token")) answer = fault.token ?? json(200, { token: "anyone" });
    else if (url.includes("/manifests/")) answer = fault.manifest ?? image();
    else if (url.endsWith(config.digest)) answer = send(200, CONFIG);
    else if (url.endsWith(layer.digest)) answer = fault.layer ?? send(200, LAYER);
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { host: `127.0.0.1:${server.address().port}`, close: () => server.close() };
}
