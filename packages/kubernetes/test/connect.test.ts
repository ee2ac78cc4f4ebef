import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { kubeconfigFor } from "@failform/test-support/api-server";
import { scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import { startProxy } from "./support/fronts.js";

const nodes = { apiVersion: "v1", kind: "Node" };
const nowhere = "https://127.0.0.1:1";
const fileWith = (config, files) => join(scratch({ config, ...files }), "config");

beforeEach(() => {
  vi.stubEnv("HOME", scratch());
  vi.stubEnv("KUBECONFIG", "");
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
});
afterEach(() => vi.unstubAllEnvs());

async function authorizationOf(api, cluster) {
  await cluster.list(nodes);
  return api.calls.at(-1).headers.authorization;
}

test("finds ~/.kube/config, with its namespace and a server under a path", async () => {
  const api = await startConnected();
  vi.stubEnv(
    "HOME",
    scratch({
      ".kube/config": kubeconfigFor(`${api.url}/k8s/one/`, { user: { token: "abc" }, namespace: "shop" }),
    }),
  );
  const cluster = await connect();
  expect([cluster.namespace, await authorizationOf(api, cluster), api.calls[0].path]).toEqual([
    "shop",
    "Bearer abc",
    "/k8s/one/api/v1/nodes",
  ]);
  expect((await connect({ namespace: "other" })).namespace).toBe("other");
});

test("merges KUBECONFIG as kubectl does: the first wins, and missing files are skipped", async () => {
  const folder = scratch({
    a: "current-context: mine\ncontexts: [{name: mine, context: {cluster: test}}, {name: broken}]",
    b: kubeconfigFor("https://127.0.0.1:2", { namespace: "b" }),
    c: kubeconfigFor("https://127.0.0.1:3", { namespace: "c" }),
  });
  vi.stubEnv("KUBECONFIG", ["missing", "a", "b", "c"].map((name) => join(folder, name)).join(delimiter));
  expect(await connect()).toMatchObject({ server: "https://127.0.0.1:2", namespace: "default" });
  expect(await connect({ context: "test" })).toMatchObject({ namespace: "b" });
});

test.for([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
])("reads a kubeconfig saved with %s", async ([, save]) => {
  const text = `current-context: été\ncontexts:\n- name: été\n  context: {cluster: 1}\nclusters:\n- name: 1\n  cluster:\n    server: ${nowhere}\n`;
  expect((await connect({ kubeconfig: fileWith(save(text)) })).server).toBe(nowhere);
});

test("keeps a kubeconfig's text as it was typed", async () => {
  const api = await startConnected();
  const text = `
current-context: 1.10
contexts: [{name: 1.1, context: {}}, {name: 1.10, context: {cluster: 0x1F, user: True, namespace: 007}}]
clusters: [{name: 0x1F, cluster: {server: "${api.url}", insecure-skip-tls-verify: True}}]
users: [{name: True, user: {token: 0123}}]`;
  const cluster = await connect({ kubeconfig: fileWith(text) });
  expect([cluster.namespace, await authorizationOf(api, cluster)]).toEqual(["007", "Bearer 0123"]);
});

test("reads a kubeconfig whose many contexts share an anchor", async () => {
  const contexts = Array.from({ length: 300 }, (_, index) => `- {name: c${index}, context: *shared}`);
  const text = [
    `clusters: [{name: a, cluster: {server: "${nowhere}"}}]`,
    "contexts:",
    "- {name: first, context: &shared {cluster: a}}",
    ...contexts,
  ].join("\n");
  expect((await connect({ kubeconfig: fileWith(text), context: "c299" })).server).toBe(nowhere);
});

const bomb = Array.from(
  { length: 12 },
  (_, level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`,
);

test.for([
  ["", "has no current-context"],
  ["users:\n- token: hunter22\n   x: [", /config:2:\d+ is not valid YAML/],
  ["just words", "must be a mapping"],
  ["current-context: a\ncontexts: 3", "contexts must be a list"],
  ["current-context: a\ncontexts: [{name: b}]", 'has no context "a"'],
  ["current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", 'has no cluster "c"'],
  [["a0: &a0 x", ...bomb].join("\n"), "alias"],
  [kubeconfigFor(undefined), '"test" in clusters: cluster.server is missing'],
  [kubeconfigFor([nowhere]), "cluster.server must be text"],
  [kubeconfigFor("ftp://host"), "is not an http or https URL"],
  [
    kubeconfigFor(nowhere, { cluster: { "certificate-authority": "ca.crt" } }),
    "cannot read the certificate authority",
  ],
  [kubeconfigFor(nowhere, { cluster: { "certificate-authority-data": "???" } }), "is not base64-encoded PEM"],
  [
    kubeconfigFor(nowhere, {
      user: {
        "client-certificate-data": btoa("-----BEGIN A-----"),
        "client-key-data": btoa("-----BEGIN B-----"),
      },
    }),
    "key cannot be used",
  ],
  [kubeconfigFor(nowhere, { user: { token: "hunter22\nmore" } }), "the token has a line break"],
  [kubeconfigFor(nowhere, { user: { "client-certificate": "cert" } }), "user.client-key is missing"],
  [kubeconfigFor(nowhere, { user: { tokenFile: "nonesuch" } }), "cannot read the token file"],
  [kubeconfigFor(nowhere, { user: { exec: { args: [] } } }), "user.exec.command is missing"],
  [kubeconfigFor(nowhere, { user: { exec: { command: "a", args: [[]] } } }), "args.0 must be text"],
  [kubeconfigFor(nowhere, { user: { exec: { command: "a", interactiveMode: "no" } } }), "must be Never,"],
  [kubeconfigFor(nowhere, { user: { as: "a", "as-groups": "b" } }), "user.as-groups must be a list"],
  [kubeconfigFor(nowhere, { user: { as: "a\nb" } }), "has a control character"],
  [kubeconfigFor(nowhere, { cluster: { "insecure-skip-tls-verify": "maybe" } }), "must be true or false"],
  [kubeconfigFor(nowhere, { cluster: { "proxy-url": "ftp://a:hunter22@b" } }), "proxy-url is not"],
])("names what is wrong with the kubeconfig %j", async ([text, message]) => {
  const kubeconfig = fileWith(text);
  const error = await connect({ kubeconfig }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    name: "InvalidKubeconfig",
    fault: "user",
    message: expect.stringContaining(kubeconfig),
  });
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("hunter22");
});

test("says so when no cluster is configured, and guesses at none", async () => {
  await expect(connect()).rejects.toThrow(/^no cluster is configured/);
  await expect(connect({ kubeconfig: "nonesuch" })).rejects.toThrow("kubeconfig nonesuch does not exist");
});

test("reads a token file again for each request", async () => {
  const api = await startConnected();
  const kubeconfig = fileWith(kubeconfigFor(api.url, { user: { tokenFile: "token" } }), { token: "first\n" });
  const cluster = await connect({ kubeconfig });
  expect(await authorizationOf(api, cluster)).toBe("Bearer first");
  writeFileSync(join(kubeconfig, "../token"), "second");
  expect(await authorizationOf(api, cluster)).toBe("Bearer second");
  writeFileSync(join(kubeconfig, "../token"), "");
  expect(await authorizationOf(api, cluster)).toBe("Bearer second");
  expect(await authorizationOf(api, await connect({ kubeconfig, token: "given" }))).toBe("Bearer given");
});

test("a token in the options keeps the kubeconfig's impersonation", async () => {
  const api = await startConnected();
  const kubeconfig = fileWith(kubeconfigFor(api.url, { user: { token: "abc", as: "ann" } }));
  await (await connect({ kubeconfig, token: "given" })).list(nodes);
  expect(api.calls[0].headers).toMatchObject({ authorization: "Bearer given", "impersonate-user": "ann" });
});

test("a proxy's variable that is wrong is the cause, and not the kubeconfig", async () => {
  vi.stubEnv("https_proxy", "ftp://a:hunter22@b");
  vi.stubEnv("no_proxy", "other.invalid");
  await expect(connect({ server: "https://cluster.invalid" })).rejects.toMatchObject({
    name: "InvalidKubeconfig",
    cause: { name: "InvalidProxy", message: "https_proxy is not an http, https or socks5 URL" },
  });
});

test("goes through the kubeconfig's proxy", async () => {
  const api = await startConnected();
  const settings = { user: { token: "abc" }, cluster: { "proxy-url": await startProxy() } };
  // Nothing listens there, so only the proxy can reach the server by that address.
  const kubeconfig = fileWith(kubeconfigFor(api.url.replace("127.0.0.1", "127.0.0.9"), settings));
  expect(await authorizationOf(api, await connect({ kubeconfig }))).toBe("Bearer abc");
});

test.each(["cluster.invalid", "cluster.localhost"])(
  "over plain HTTP to %s, impersonates but shows no credentials",
  async (host) => {
    const api = await startConnected();
    const settings = { user: { token: "abc", as: "ann" }, cluster: { "proxy-url": await startProxy() } };
    const kubeconfig = fileWith(kubeconfigFor(api.url.replace("127.0.0.1", host), settings));
    expect(await authorizationOf(api, await connect({ kubeconfig }))).toBeUndefined();
    expect(api.calls[0].headers["impersonate-user"]).toBe("ann");
  },
);

test("works from CommonJS", async () => {
  const api = await startConnected();
  const script = `const { connect, why } = require("@failform/kubernetes");
    connect().then(why).then(({ error }) => console.log(error));`;
  const env = { KUBECONFIG: fileWith(kubeconfigFor(api.url)) };
  expect(await execa(process.execPath, ["-e", script], { env })).toMatchObject({
    stdout: "null",
    stderr: "",
  });
});
