import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { binOf, run, scratch, serve } from "@failform/test-support/executables";
import { deadUrl, eventually } from "@failform/test-support/receiver";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

const NAME = "api.lab.test";
// The proxy connects from here, which is how a server knows that a request came through it.
const PROXY_ADDRESS = "127.0.0.7";

/** Runs a program for which `NAME` is this machine. No other program can look it up. */
function knowingName(command, options) {
  const hosts = join(scratch({ hosts: `127.0.0.1 localhost ${NAME}\n` }), "hosts");
  const script = 'mount --bind "$0" /etc/hosts && exec "$@"';
  return execa("unshare", ["--mount", "sh", "-c", script, hosts, ...command], { reject: false, ...options });
}

async function startTinyproxy(login) {
  const { port } = new URL(await deadUrl());
  const settings = [
    `Port ${port}`,
    "Listen 127.0.0.1",
    `Bind ${PROXY_ADDRESS}`,
    login && `BasicAuth ann ${login}`,
  ];
  const folder = scratch({ conf: `${settings.filter(Boolean).join("\n")}\n` });
  const proxy = knowingName(["tinyproxy", "-d", "-c", join(folder, "conf")]);
  onTestFinished(() => void proxy.kill("SIGKILL"));
  await eventually(async () => {
    const socket = connect(Number(port), "127.0.0.1");
    await once(socket, "connect").finally(() => socket.destroy());
  });
  return `127.0.0.1:${port}`;
}

/** Answers everything with an empty list, and notes each request and which way it came. */
async function startServer(scheme) {
  const folder = scratch();
  const [key, ca] = [join(folder, "key"), join(folder, "ca")];
  const subject = `-subj /CN=${NAME} -addext subjectAltName=DNS:${NAME}`;
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes ${subject}`;
  await execa("openssl", [...request.split(" "), "-keyout", key, "-out", ca]);
  const seen = [];
  const answer = ({ url, socket }, response) => {
    seen.push({ path: url.split("?")[0], isProxied: socket.remoteAddress === PROXY_ADDRESS });
    response.setHeader("content-type", "application/json").end('{"items":[],"metadata":{}}');
  };
  const server =
    scheme === "https"
      ? createTlsServer({ key: readFileSync(key), cert: readFileSync(ca) }, answer)
      : createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `${scheme}://${NAME}:${server.address().port}`, ca, seen };
}

function kubeconfigFor(server, ca) {
  const config = {
    clusters: [{ name: "c", cluster: { server, "certificate-authority": ca } }],
    users: [{ name: "c", user: { token: "abc" } }],
    contexts: [{ name: "c", context: { cluster: "c", user: "c" } }],
    "current-context": "c",
  };
  return join(scratch({ config: JSON.stringify(config) }), "config");
}

function callFromWorkflow(Url, env) {
  const States = { Call: { Type: "Task", Resource: "floe://http", Parameters: { Url }, End: true } };
  const cwd = scratch({ "call.asl": JSON.stringify({ StartAt: "Call", States }) });
  return run("workflow-runner", ["--json", "--workflow", "call.asl"], { cwd, env });
}

test.each(["http", "https"])("every executable reaches an %s server through the proxy", async (scheme) => {
  const [proxy, { url, ca, seen }] = await Promise.all([startTinyproxy("hunter22"), startServer(scheme)]);
  const env = { [`${scheme.toUpperCase()}_PROXY`]: `http://ann:hunter22@${proxy}`, NODE_EXTRA_CA_CERTS: ca };

  const inbox = await serve("failform", ["inbox", "--port", "0", "--webhook", `${url}/hook`], { env });
  const cwd = scratch();
  const folders = ["execution", "logging", "results"].map((kind) => `${kind}_basedir: ${join(cwd, kind)}`);
  const config = ["agent_id: a", `server_address: ${url}`, "job_queues: [q]", ...folders];
  writeFileSync(join(cwd, "agent.conf"), config.join("\n"));
  const agent = run("device-agent", ["-c", "agent.conf", "--token-file", "none"], { cwd, env });
  onTestFinished(() => void agent.kill("SIGKILL"));
  const reports = [`${url}/reports`, `${inbox.url}/v1/reports`].flatMap((to) => ["--report", to]);
  await run("failform", ["run", ...reports, "--report-timeout", "60", "--", "false"], { env });
  const why = await run("failform", ["kube", "why", "--kubeconfig", kubeconfigFor(url, ca)], { env });
  const call = await callFromWorkflow(`${url}/call`, env);

  expect([why.exitCode, call.exitCode]).toEqual([0, 0]);
  const paths = ["/reports", "/hook", "/call", "/api/v1/namespaces/default/pods", "/v1/agents/data/a"];
  await eventually(() => expect(seen.map(({ path }) => path)).toEqual(expect.arrayContaining(paths)));
  expect(seen.filter(({ isProxied }) => !isProxied)).toEqual([]);
});

test.each([
  ["is down", async () => new URL(await deadUrl()).host, "ProxyUnreachable"],
  ["wants a login", () => startTinyproxy("another"), "ProxyRefused"],
])("a proxy that %s is the same cause wherever it shows", async (_, start, name) => {
  const env = { HTTPS_PROXY: `http://ann:hunter22@${await start()}` };
  const url = `https://${NAME}`;
  const [why, call, report] = await Promise.all([
    run("failform", ["kube", "why", "--json", "--kubeconfig", kubeconfigFor(url)], { env }),
    callFromWorkflow(url, env),
    run("failform", ["run", "--report", url, "--", "false"], { env }),
  ]);
  const [fromKube, fromCall] = [why, call].map(({ stdout }) => JSON.parse(stdout).error.cause);
  expect(fromKube).toMatchObject({ name, fault: "infrastructure", cause: null });
  expect(fromCall).toMatchObject({ name, message: fromKube.message, cause: null });
  expect(report.stderr).toContain(fromKube.message);
  expect([why, call, report].map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain("hunter22");
});

test("NO_PROXY exempts what it does for both curl and kubectl", async () => {
  const [proxy, { url, seen }] = await Promise.all([startTinyproxy(), startServer("http")]);
  const kubectl = join(process.env.CLUSTER_TOOLS ?? join(homedir(), ".cache/lab-kubernetes"), "bin/kubectl");
  // It reaches this machine, and no one counts it as loopback.
  const byAddress = url.replace(NAME, "0.0.0.0");
  for (const [server, no_proxy, isProxied] of [
    [url, "b.test", true],
    [url, "other.test,lab.test", false],
    [url, ".lab.test", false],
    [url, "*", false],
    [byAddress, "0.0.0.0/8", false],
  ]) {
    const env = {
      http_proxy: `http://${proxy}`,
      no_proxy,
      KUBECONFIG: kubeconfigFor(server),
      HOME: scratch(),
    };
    await knowingName(["curl", `${server}/curl`], { env });
    await knowingName([kubectl, "get", "--raw", "/kubectl"], { env });
    await knowingName([binOf("failform"), "kube", "why"], { env });
    const ways = ["/curl", "/kubectl", "/api/"].map(
      (start) => seen.find(({ path }) => path.startsWith(start))?.isProxied,
    );
    expect(ways, `${server} with ${no_proxy}`).toEqual([isProxied, isProxied, isProxied]);
    seen.length = 0;
  }
});
