import { fingerprint } from "@failform/error-envelope";
import { describe, expect, test } from "vitest";
import { explain } from "../src/index.js";
import { why } from "./support.js";

// Written from the format strings of CRI-O, containers/image and the kubelet.
const DIGEST = `sha256:${"0a1b".repeat(16)}`;
const image = (host) => `${host}/shop/web@${DIGEST}`;
const manifest = (words) => (host) => `reading manifest ${DIGEST} in ${host}/shop/web: ${words}`;
const ping = (words) => (host) => `pinging container registry ${host}: Get "https://${host}/v2/": ${words}`;
const missing = manifest("manifest unknown");
const denied = manifest("requested access to the resource is denied");
const failing = manifest("received unexpected HTTP status: 503 Service Unavailable");
const odd = manifest("the moon is full");
const slow = ping("dial tcp 192.0.2.1:443: i/o timeout");
const untrusted = ping("tls: failed to verify certificate: x509: certificate signed by unknown authority");
const proxied = ping("proxyconnect tcp: dial tcp 192.0.2.8:3128: connect: connection refused");
const blocked = (host) => `registry ${host} is blocked in /etc/containers/registries.conf`;

/** Fails at m1.example, m2.example and so on, and last at r.example. */
function source(...faults) {
  const at = (fault, host) => `${image(host)}: ${fault(host)}`;
  const mirrors = faults.slice(0, -1).map((fault, n) => `[${at(fault, `m${n + 1}.example`)}]`);
  const last = faults.at(-1);
  const words = mirrors.length
    ? `(Mirrors also failed: ${mirrors.join("\n")}): ${at(last, "r.example")}`
    : last("r.example");
  return `initializing source docker://${image("r.example")}: ${words}`;
}
const joined = (first, second = first) =>
  `unable to pull image or OCI artifact: pull image err: ${first}; artifact err: get manifest: build image source: ${second}`;
const event = (words) => `Failed to pull image "${image("r.example")}": ${words}`;

const FORMS = {
  "an event": event,
  "an older event": (words) => event(`rpc error: code = Unknown desc = ${words}`),
  "a pull that was tried as an artifact too": (words) => event(joined(words)),
  "a back-off": (words) => `Back-off pulling image "${image("r.example")}": ErrImagePull: ${joined(words)}`,
  "the kubelet's log": (words) =>
    `E0303 10:00:01.000000 812 log.go:32] "PullImage from image service failed" err=${JSON.stringify(joined(words))} image="${image("r.example")}"`,
  "kubectl describe": (words) =>
    `Events:\n  Warning  Failed  9s  kubelet  ${event(joined(words))}\n  Warning  Failed  9s  kubelet  Error: ErrImagePull\n`,
};
const notFound = (host) => `image "${image(host)}" was not found in the registry`;

describe.each(Object.entries(FORMS))("in %s", (_, form) => {
  test.each([
    ["a missing image", [missing], notFound("r.example"), false],
    ["a mirror that is down", [slow, missing], "registry m1.example did not answer in time", true],
    ["a source that is down", [missing, slow], "registry r.example did not answer in time", true],
    [
      "one failing mirror of many",
      [missing, denied, failing, missing, missing, denied],
      "registry m3.example answered with a server error",
      true,
    ],
    ["an image that is nowhere", [missing, missing, missing], notFound("r.example"), false],
    ["a mirror that denies", [denied, missing], 'access to image "m1.example/shop/web" was denied', false],
    ["a source that denies", [missing, denied], 'access to image "r.example/shop/web" was denied', false],
    [
      "an untrusted mirror",
      [untrusted, missing],
      "the TLS certificate of registry m1.example was not accepted",
      false,
    ],
    ["a source that may not be asked", [missing, blocked], notFound("m1.example"), false],
    ["a dead proxy", [missing, proxied], "connection to 192.0.2.8:3128 was refused", true],
    ["a mirror's unknown fault", [odd, missing], notFound("r.example"), undefined],
  ])("%s is the cause", (_, faults, message, retryable) => {
    const root = why(form(source(...faults)));
    expect([root.message, root.retryable]).toEqual([message, retryable]);
  });
});

test("what the other sources said is kept, and does not split the group", () => {
  const text = event(source(missing, slow));
  expect(why(text).details).toMatchObject({ registry: "r.example", alsoTried: notFound("m1.example") });
  expect(fingerprint(explain(text))).toBe(fingerprint(explain(event(source(slow)))));
});

const CUT = 'copying system image from manifest list: writing blob: storing blob to file "/var/tmp/a/1"';
const ARTIFACT =
  'parsing image configuration: unsupported image-specific operation on artifact with type "text/plain"';
const REJECTED = "SignatureValidationFailed: Source image rejected";

test.each([
  [joined(source(slow), denied("r.example")), "REGISTRY_TIMEOUT", true],
  [joined(source(missing), slow("r.example")), "IMAGE_NOT_FOUND", false],
  [joined(ARTIFACT, failing("r.example")), "REGISTRY_UNAVAILABLE", true],
  [joined(`${CUT}: no space left on device`, missing("r.example")), "ENOSPC", false],
  [joined("the moon is full", missing("r.example")), undefined, undefined],
  [
    `[${joined(source(denied))}, ${joined(`${CUT}: happened during read: unexpected EOF`, "odd")}]`,
    "REGISTRY_UNREACHABLE",
    true,
  ],
  [`${CUT}: happened during read: stream error: stream ID 5; INTERNAL_ERROR`, "REGISTRY_UNREACHABLE", true],
  [`${CUT}: happened during read: local error: tls: bad record MAC`, "REGISTRY_UNREACHABLE", true],
  ["copying system image from manifest list: copying config: context canceled", "IMAGE_PULL_CANCELED", true],
  [source(manifest('StatusCode: 429, "<html>"')), "REGISTRY_RATE_LIMITED", true],
  [source(manifest("repository name not known to registry")), "IMAGE_NOT_FOUND", false],
  [source(ping("Forbidden")), "REGISTRY_PROXY_DENIED", false],
  [
    `RegistryUnavailable: ${source(ping("dial tcp 192.0.2.1:443: connect: connection refused"))}`,
    "REGISTRY_UNREACHABLE",
    true,
  ],
  [`${REJECTED}: A signature was required, but no signature exists`, "SIGNATURE_REJECTED", false],
  [`${REJECTED}: x509: certificate signed by unknown authority`, "SIGNATURE_REJECTED", false],
  [`${REJECTED}: ${failing("r.example")}`, "REGISTRY_UNAVAILABLE", true],
  [
    `${REJECTED}: Get "https://sigs.example/web@sha256=0a/signature-1": EOF`,
    "SIGNATURE_STORE_UNAVAILABLE",
    true,
  ],
  ['locating image with ID "0a1b": image not known', "IMAGE_STORE_INCOMPLETE", true],
])("knows the code, with or without the kubelet's words: %s", (words, code, retryable) => {
  for (const text of [words, event(words)]) {
    const root = why(text);
    expect([root.code, root.retryable]).toEqual([code, retryable]);
  }
});

test.each([
  "upload failed: connection refused; artifact err: none",
  "error: [rpc error: code = Unavailable desc = connection refused, rpc error: code = Unknown desc = odd]",
])("a join of other errors is not a pull: %s", (text) => {
  expect(why(text).code).toBe("ECONNREFUSED");
});

test("of the kubelet's failures for several pull secrets, a passing one counts", () => {
  const [first, second] = [denied, slow].map((fault) => `rpc error: code = Unknown desc = ${source(fault)}`);
  expect(why(event(`[${first}, ${second}]`))).toMatchObject({
    code: "REGISTRY_TIMEOUT",
    details: { alsoTried: 'access to image "r.example/shop/web" was denied' },
  });
});
