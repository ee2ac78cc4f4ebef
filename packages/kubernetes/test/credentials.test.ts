import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pause } from "@failform/runtime/timers";
import { kubeconfigFor, refuse } from "@failform/test-support/api-server";
import { isRunning, scratch } from "@failform/test-support/executables";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../src/index.js";
import { startConnected } from "./support/api-server.js";
import { jwtExpiring, startIdentityProvider } from "./support/fronts.js";

vi.mock("@failform/runtime/timers", { spy: true });

const nodes = { apiVersion: "v1", kind: "Node" };
const tokensAt = (api) => api.calls.map(({ headers }) => headers.authorization.replace("Bearer ", ""));

function advanceDate(ms) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
  onTestFinished(() => vi.useRealTimers());
}

describe("a credential plugin", () => {
  async function withPlugin(script, settings) {
    const api = await startConnected();
    const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "./login.sh", ...settings };
    const folder = scratch({
      config: kubeconfigFor(api.url, { user: { exec } }),
      "login.sh": `#!/bin/sh\ncd "$(dirname "$0")"; echo $$ >>runs; RUN=$(grep -c . runs)\n${script}`,
    });
    const runs = () => readFileSync(join(folder, "runs"), "utf8").trim().split("\n");
    return { api, folder, runs, cluster: await connect({ kubeconfig: join(folder, "config") }) };
  }
  const printing = (status) => `cat <<END\n${JSON.stringify({ status })}\nEND`;
  const numbered = printing({ token: "t$RUN" });

  test("runs once for all requests, and again when its token expires", async () => {
    const expirationTimestamp = new Date(Date.now() + 3_600_000).toISOString();
    const { api, cluster } = await withPlugin(printing({ token: "t$RUN", expirationTimestamp }));
    await Promise.all([cluster.list(nodes), cluster.list(nodes)]);
    await cluster.list(nodes);
    advanceDate(3_600_000);
    await cluster.list(nodes);
    expect(tokensAt(api)).toEqual(["t1", "t1", "t1", "t2"]);
  });

  test("runs once more for all the requests that met a 401", async () => {
    const { api, cluster, runs } = await withPlugin(numbered);
    api.intercept = ({ headers }, response) => headers.authorization === "Bearer t1" && refuse(response, 401);
    await Promise.all(Array.from({ length: 8 }, () => cluster.list(nodes)));
    expect(runs()).toHaveLength(2);
  });

  test.for([
    ["a new token", numbered, ["t1", "t2"]],
    ["the same token", printing({ token: "same" }), ["same"]],
  ])("that answers a 401 with %s that is no good ends as Unauthorized", async ([, script, sent]) => {
    const { api, cluster } = await withPlugin(script);
    api.intercept = (_, response) => refuse(response, 401);
    await expect(cluster.list(nodes)).rejects.toMatchObject({ name: "Unauthorized" });
    expect(tokensAt(api)).toEqual(sent);
  });

  test("that fails is not blamed on the server, and is tried again by the next call", async () => {
    const { cluster } = await withPlugin(
      `[ $RUN = 1 ] && echo 'your session has expired' >&2 && exit 3\n${numbered}`,
    );
    await expect(cluster.list(nodes)).rejects.toMatchObject({
      name: "CredentialsUnavailable",
      message: expect.stringContaining("failed with exit code 3"),
      cause: { message: "your session has expired" },
    });
    expect(await cluster.list(nodes)).toEqual([]);
  });

  test("that is not installed gives its installHint", async () => {
    // With a folder on the PATH that this user cannot search, the system says "permission denied" instead.
    vi.stubEnv("PATH", "/usr/bin:/bin");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { cluster } = await withPlugin("", { command: "nonesuch-login", installHint: "ask for it" });
    await expect(cluster.list(nodes)).rejects.toMatchObject({
      message: expect.stringContaining('"nonesuch-login" was not found'),
      hint: "ask for it",
    });
  });

  test.for([
    ["true", "printed nothing"],
    ["echo hunter22", "did not print an ExecCredential"],
    [`echo Welcome; ${printing({ token: "hunter22" })}`, "did not print an ExecCredential"],
    ["exec yes hunter22", "printed more than 1 MiB"],
    [printing({}), "neither a token nor a certificate"],
    [printing({ token: "hunter22\nmore" }), "a token with a line break"],
    [printing({ clientKeyData: "hunter22" }), "certificate and key that cannot be used"],
    [printing({ token: "hunter22", expirationTimestamp: "soon" }), "is not a time"],
  ])("that runs %j is named, and its output is not quoted", async ([script, words]) => {
    const error = await (await withPlugin(script)).cluster.list(nodes).catch((thrown) => thrown);
    expect(error).toMatchObject({ name: "CredentialsUnavailable", message: expect.stringContaining(words) });
    expect(JSON.stringify(error) + error.message).not.toContain("hunter22");
  });

  test("that leaves a helper running is not waited for", async () => {
    const { cluster, folder } = await withPlugin(`sleep 600 >/dev/null & echo $! >helper\n${numbered}`);
    expect(await cluster.list(nodes)).toEqual([]);
    process.kill(Number(readFileSync(join(folder, "helper"), "utf8")));
  });

  test("that is too slow for one call serves the next", async () => {
    const { cluster, folder, runs } = await withPlugin(
      `until [ -e go ] || [ ! -e runs ]; do sleep 0.05; done\n${numbered}`,
    );
    await expect(cluster.list(nodes, { timeoutMs: 50 })).rejects.toThrow("did not answer");
    writeFileSync(join(folder, "go"), "");
    await cluster.list(nodes);
    expect(runs()).toHaveLength(1);
  });

  test("that hangs neither keeps the program alive nor outlives it", async () => {
    const { folder, runs } = await withPlugin("exec sleep 600");
    const script = `const stop = new AbortController();
      const poll = setInterval(() => fs.existsSync(process.argv[1]) && stop.abort(), 50);
      require("@failform/kubernetes").connect()
        .then((cluster) => cluster.list(${JSON.stringify(nodes)}, stop))
        .catch(() => clearInterval(poll));`;
    await execa(process.execPath, ["-e", script, join(folder, "runs")], {
      env: { KUBECONFIG: join(folder, "config") },
    });
    await vi.waitUntil(() => !isRunning(runs()[0]), 30_000);
  });
});

describe("the OIDC provider", () => {
  async function withProvider({ idToken = jwtExpiring(-60), refreshToken = "refresh-0", issuer } = {}) {
    const api = await startConnected();
    const provider = await startIdentityProvider({ idToken: () => jwtExpiring(3600) });
    const text = `# Work clusters
current-context: a
contexts: [ { name: a, context: { cluster: a, user: b } } ]
clusters: [ { name: a, cluster: { server: "${api.url}" } } ]
users:
- name: a
  user:
    token: "0123"
- name: b # Mine
  user:
    auth-provider:
      name: oidc
      config:
        idp-issuer-url: ${issuer ?? provider.url}
        client-id: cli
        id-token: ${idToken}
        refresh-token: ${refreshToken}
`;
    const folder = scratch({ real: text });
    const file = join(folder, "config");
    symlinkSync("real", file);
    return { api, provider, file, text, idToken, cluster: await connect({ kubeconfig: file }) };
  }

  test("uses a token that is still good, and refreshes once for all requests when it is not", async () => {
    const { api, provider, cluster, idToken } = await withProvider({ idToken: jwtExpiring(600) });
    await cluster.list(nodes);
    expect([tokensAt(api), provider.refreshes]).toEqual([[idToken], 0]);
    for (const refreshes of [1, 2]) {
      advanceDate(3_600_000);
      await Promise.all([cluster.list(nodes), cluster.list(nodes)]);
      await cluster.list(nodes);
      expect(provider.refreshes).toBe(refreshes);
    }
  });

  test("writes the new tokens back, and changes nothing else", async () => {
    const { api, cluster, file, text, idToken } = await withProvider();
    chmodSync(file, 0o640);
    await cluster.list(nodes);
    expect(readFileSync(file, "utf8")).toBe(
      text.replace(idToken, tokensAt(api)[0]).replace("refresh-0", "refresh-1"),
    );
    expect([statSync(file).mode & 0o777, lstatSync(file).isSymbolicLink()]).toEqual([0o640, true]);
    expect(existsSync(`${file}.lock`)).toBe(false);
  });

  test("writes back a value that looks like a number with all its digits", async () => {
    const { cluster, file, text } = await withProvider();
    writeFileSync(file, text.replace('"0123"', "0123"));
    await cluster.list(nodes);
    expect(readFileSync(file, "utf8")).toContain('token: "0123"');
  });

  test("takes up the tokens that another program has refreshed", async () => {
    const { provider, cluster, file } = await withProvider();
    await (await connect({ kubeconfig: file })).list(nodes);
    await cluster.list(nodes);
    expect(provider.refreshes).toBe(1);
  });

  test("takes up a new login after a 401", async () => {
    const { api, cluster, file, text, idToken } = await withProvider({ idToken: jwtExpiring(600) });
    await cluster.list(nodes);
    const next = jwtExpiring(7200);
    writeFileSync(file, text.replace(idToken, next));
    api.intercept = ({ headers }, response) =>
      headers.authorization.endsWith(idToken) && refuse(response, 401);
    await cluster.list(nodes);
    expect(tokensAt(api)).toEqual([idToken, idToken, next]);
  });

  test("goes on with a warning while the kubeconfig is locked", async () => {
    const { provider, cluster, file, text } = await withProvider();
    writeFileSync(`${file}.lock`, "");
    vi.mocked(pause).mockResolvedValue();
    onTestFinished(() => vi.mocked(pause).mockReset());
    const warning = vi.spyOn(process, "emitWarning").mockReturnValue();
    onTestFinished(() => warning.mockRestore());
    await cluster.list(nodes);
    advanceDate(3_600_000);
    await cluster.list(nodes);
    expect([provider.refreshes, readFileSync(file, "utf8"), existsSync(`${file}.lock`)]).toEqual([
      2,
      text,
      true,
    ]);
    expect(warning).toHaveBeenCalledWith(expect.stringContaining("were not saved"));
  });

  test.for([
    [
      { refreshToken: "hunter22" },
      { fault: "user", cause: { message: expect.stringMatching(/invalid_grant: \*+ is spent/) } },
    ],
    [{ refreshToken: "", idToken: "junk" }, { message: expect.stringContaining("no refresh-token") }],
    [
      { issuer: "http://127.0.0.1:1" },
      { fault: "infrastructure", retryable: true, cause: { code: "ECONNREFUSED" } },
    ],
    [{ issuer: "login" }, { fault: "user", retryable: false }],
  ])("says why it cannot refresh with %j", async ([settings, expected]) => {
    const { cluster } = await withProvider(settings);
    await expect(cluster.list(nodes)).rejects.toMatchObject({ name: "CredentialsUnavailable", ...expected });
  });
});

test("the gcp provider's token is sent, and a provider that is not known is named", async () => {
  const api = await startConnected();
  const listAs = async (name) => {
    const user = { "auth-provider": { name, config: { "access-token": "abc" } } };
    const kubeconfig = join(scratch({ config: kubeconfigFor(api.url, { user }) }), "config");
    return (await connect({ kubeconfig })).list(nodes);
  };
  await listAs("gcp");
  await expect(listAs("other")).rejects.toThrow('the auth provider "other" is not known');
  expect(tokensAt(api)).toEqual(["abc"]);
});
