import { refuse } from "@failform/test-support/api-server";
import { expect, test } from "vitest";
import { startConnected } from "./support/api-server.js";

const pods = { apiVersion: "v1", kind: "Pod", namespace: "default" };
const web = { ...pods, name: "web" };

test.for([
  [{ apiVersion: "v1", kind: "Node", name: "a", subresource: "status" }, "/api/v1/nodes/a/status"],
  [
    { apiVersion: "networking.k8s.io/v1", kind: "Ingress", namespace: "n" },
    "/apis/networking.k8s.io/v1/namespaces/n/ingresses",
  ],
  [
    { apiVersion: "a.example/v1", kind: "NetworkPolicy", name: "x?y#z" },
    "/apis/a.example/v1/networkpolicies/x%3Fy%23z",
  ],
  [{ apiVersion: "a.example/v1", kind: "Gateway" }, "/apis/a.example/v1/gateways"],
  [{ apiVersion: "v1", kind: "Endpoints" }, "/api/v1/endpoints"],
])("finds the path of %j", async ([ref, path]) => {
  const api = await startConnected();
  await api.cluster.get(ref);
  expect(api.calls[0].path).toBe(path);
});

test.for(["", "..", "web/exec", undefined])("never turns the name %j into another deletion", async (name) => {
  const api = await startConnected();
  await expect(api.cluster.delete({ ...pods, name })).rejects.toMatchObject({
    name: "Invalid",
    fault: "user",
  });
  expect(api.calls).toEqual([]);
});

test("starts a list again when its pages expire", async () => {
  const objects = Array.from({ length: 600 }, (_, uid) => ({
    kind: "Pod",
    metadata: { uid, namespace: "default" },
  }));
  const api = await startConnected({ objects });
  api.intercept = (_, response) => api.calls.length === 2 && refuse(response, 410, "Expired");
  expect(await api.cluster.list(pods)).toHaveLength(600);
});

test.for([
  [401, "Unauthorized", "Unauthorized", { name: "Unauthorized", retryable: false, fault: "user" }],
  [403, "Forbidden", 'User "a" cannot create resource "pods"', { name: "Forbidden", retryable: false }],
  [
    400,
    "",
    'admission webhook "w" denied the request: no latest',
    { name: "FailedCreate", retryable: false },
  ],
  [
    403,
    "Forbidden",
    'pods "web" is forbidden: failed quota: q: must specify cpu',
    { name: "FailedCreate", retryable: false },
  ],
  [
    403,
    "Forbidden",
    'pods "web" is forbidden: serviceaccount "default" not found',
    { name: "FailedCreate", retryable: true },
  ],
  [
    429,
    "TooManyRequests",
    "slow down",
    { name: "TooManyRequests", retryable: true, fault: "infrastructure" },
  ],
  [504, "Timeout", "etcd is slow", { name: "ServerTimeout", retryable: true }],
])("names a %i that says %s: %s", async ([status, reason, message, expected]) => {
  const api = await startConnected();
  api.intercept = (_, response) => refuse(response, status, reason, message);
  await expect(api.cluster.create({ ...pods, metadata: web }, { timeoutMs: 1000 })).rejects.toMatchObject({
    ...expected,
    details: { status },
  });
});

test.for([200, 502])("says when a page with status %i is not from the API", async (status) => {
  const api = await startConnected();
  api.intercept = (_, response) => response.writeHead(status).end("<h1>Sign in</h1>");
  await expect(api.cluster.get(web)).rejects.toMatchObject({ name: "ApiError", excerpt: "<h1>Sign in</h1>" });
});

test("retries an outage when asked to, and never a refusal", async () => {
  const api = await startConnected();
  api.intercept = (_, response) => refuse(response, api.calls.length < 3 ? 503 : 409, "Conflict");
  await expect(api.cluster.get(web, { retryForMs: 50_000 })).rejects.toMatchObject({
    details: { status: 409 },
  });
  expect(api.calls).toHaveLength(3);
});

test("a server that is silent, or is not there, is unreachable", async () => {
  const api = await startConnected();
  api.intercept = () => true;
  await expect(api.cluster.get(web, { timeoutMs: 50 })).rejects.toMatchObject({
    name: "ClusterUnreachable",
    cause: { code: "ETIMEDOUT" },
  });
  api.stop();
  await expect(api.cluster.get(web)).rejects.toMatchObject({
    name: "ClusterUnreachable",
    retryable: true,
    cause: { code: "ECONNREFUSED" },
  });
});

test("a signal ends a call with its reason", async () => {
  const api = await startConnected();
  const stop = new AbortController();
  api.intercept = () => !stop.abort(new Error("enough"));
  await expect(api.cluster.get(web, { signal: stop.signal, retryForMs: 50_000 })).rejects.toThrow("enough");
});
