import { pause } from "@failform/runtime/timers";
import { refuse } from "@failform/test-support/api-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { startConnected } from "./support/api-server.js";

// Pauses pass at once, and move the clock on as far as they would have.
vi.mock("@failform/runtime/timers", async (original) => ({ ...(await original()), pause: vi.fn() }));

const pods = { apiVersion: "v1", kind: "Pod", namespace: "default" };
const web = { namespace: "default", name: "web" };

async function serverThat(answer, times = Infinity) {
  const pauses = [];
  const now = performance.now.bind(performance);
  const clock = vi
    .spyOn(performance, "now")
    .mockImplementation(() => pauses.reduce((sum, ms) => sum + ms, now()));
  onTestFinished(() => clock.mockRestore());
  vi.mocked(pause).mockImplementation(async (ms) => void pauses.push(ms));
  const api = await startConnected();
  api.intercept = (_, response) => api.calls.length <= times && answer(response);
  return { api, cluster: api.cluster, pauses };
}

const throttle =
  (after, status = 429) =>
  (response) =>
    response.writeHead(status, after === undefined ? {} : { "retry-after": after }).end("Too many requests");

test.for([429, 500, 503])("waits as long as a %i asks", async (status) => {
  const { cluster, pauses } = await serverThat(throttle(7, status), 2);
  expect(await cluster.list(pods)).toEqual([]);
  expect(pauses).toEqual([7000, 7000]);
});

test("waits until the date that Retry-After gives", async () => {
  const { cluster, pauses } = await serverThat(throttle(new Date(Date.now() + 100_000).toUTCString()), 1);
  await cluster.list(pods);
  expect(pauses[0]).toBeGreaterThan(60_000);
});

test.for([undefined, 0, "soon"])("backs off from a 429 whose Retry-After is %s, ten times", async (after) => {
  const { api, cluster, pauses } = await serverThat(throttle(after));
  await expect(cluster.list(pods)).rejects.toMatchObject({ name: "TooManyRequests", retryable: true });
  expect(api.calls).toHaveLength(11);
  expect(Math.min(...pauses)).toBeGreaterThan(100);
});

test.for([
  [3600, {}],
  [11, { timeoutMs: 10_000 }],
  [60, { timeoutMs: 1000, retryForMs: 50_000 }],
])("gives up at once on a wait of %i s that %j does not allow", async ([seconds, options]) => {
  const { cluster, pauses } = await serverThat(throttle(seconds));
  await expect(cluster.list(pods, options)).rejects.toMatchObject({
    details: { retryAfterMs: seconds * 1000 },
  });
  expect(pauses).toEqual([]);
});

test.for(["retryForMs", "throttledForMs"])("keeps waiting for as long as %s allows", async (option) => {
  const { cluster } = await serverThat(throttle(45), 12);
  expect(await cluster.list(pods, { timeoutMs: 30_000, [option]: 600_000 })).toEqual([]);
});

test("does not repeat a 503 that asks for nothing", async () => {
  const { api, cluster } = await serverThat(throttle(undefined, 503));
  await expect(cluster.list(pods, { throttledForMs: 600_000 })).rejects.toMatchObject({
    details: { status: 503 },
  });
  expect(api.calls).toHaveLength(1);
});

test("a watch waits as long as it is asked to, in a header or in an error event", async () => {
  const { api, cluster, pauses } = await serverThat(throttle(40), 1);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  cluster.watch(pods, { signal: stop.signal });
  await vi.waitUntil(() => api.watches.size > 0, 30_000);
  const [{ response }] = api.watches;
  response.end(
    `${JSON.stringify({ type: "ERROR", object: { code: 429, details: { retryAfterSeconds: 50 } } })}\n`,
  );
  await vi.waitFor(() => expect(pauses).toEqual([40_000, 50_000]), 30_000);
});

test("an eviction that a budget refuses is left to the drain, even with Retry-After", async () => {
  const causes = [
    { reason: "DisruptionBudget", message: "The disruption budget web is still being processed" },
  ];
  const byBudget = await serverThat((response) =>
    response
      .writeHead(429, { "retry-after": 10 })
      .end(JSON.stringify({ kind: "Status", details: { causes } })),
  );
  await expect(byBudget.cluster.evict(web)).rejects.toMatchObject({ name: "EvictionBlocked" });
  expect(byBudget.api.calls).toHaveLength(1);
});

test("an eviction's bare 429 is left to the drain", async () => {
  const bare = await serverThat((response) =>
    refuse(response, 429, "TooManyRequests", "it is being migrated"),
  );
  await expect(bare.cluster.evict(web)).rejects.toThrow("it is being migrated");
  expect(bare.api.calls).toHaveLength(1);
});

test("an eviction that is only throttled is waited out", async () => {
  const { api, cluster, pauses } = await serverThat(throttle(2));
  api.intercept = (_, response) => (api.calls.length === 1 ? throttle(2)(response) : response.end("{}"));
  expect([await cluster.evict(web), pauses]).toEqual([true, [2000]]);
});

test("reads again when an answer is cut short", async () => {
  const { cluster } = await serverThat(
    (response) => response.write("{", () => response.destroy()) || true,
    2,
  );
  expect(await cluster.list(pods)).toEqual([]);
});

/** Answers each call with the next of `steps`, and then with the last. */
function inTurn(...steps) {
  return (response) => {
    const step = steps.length > 1 ? steps.shift() : steps[0];
    if (step === "reset") return response.destroy();
    return step === 200 ? response.end("{}") : refuse(response, step, "", "it cannot get resource pods");
  };
}

test.for([401, 403])("sits out the %i of a server that has just restarted", async (status) => {
  const { cluster } = await serverThat(inTurn(...Array(10).fill("reset"), status, status, 200));
  expect(await cluster.list(pods)).toEqual([]);
});

test("repeats a write that is refused after an outage that an earlier call met", async () => {
  const { cluster } = await serverThat(inTurn(503, 403, 200));
  await expect(cluster.list(pods)).rejects.toMatchObject({ details: { status: 503 } });
  expect(await cluster.evict(web)).toBe(true);
});

test.for([{}, { retryForMs: 600_000 }, { timeoutMs: 10_000, retryForMs: 600_000 }])(
  "believes a refusal 15 s after the server is back, given %j",
  async (options) => {
    const { cluster, pauses } = await serverThat(inTurn("reset", 403));
    await expect(cluster.list(pods, options)).rejects.toMatchObject({ name: "Forbidden", retryable: false });
    expect(pauses.slice(1, -1).reduce((sum, ms) => sum + ms)).toBeLessThan(15_000);
  },
);

test("counts the 15 s from the server's first answer, however long it was not asked", async () => {
  const { cluster, pauses } = await serverThat(inTurn(503, 403, 200));
  await expect(cluster.list(pods)).rejects.toMatchObject({ details: { status: 503 } });
  pauses.push(60_000);
  expect(await cluster.list(pods)).toEqual([]);
});

test("believes a refusal at once when the outage is long over", async () => {
  const { api, cluster, pauses } = await serverThat(inTurn("reset", 200, 403));
  await cluster.list(pods);
  pauses.push(15_000);
  await expect(cluster.list(pods)).rejects.toMatchObject({ name: "Forbidden" });
  expect(api.calls).toHaveLength(3);
});

test("blames the outage, not the role, when a call cannot wait for the server to start", async () => {
  const { cluster } = await serverThat(inTurn("reset", 403));
  await expect(cluster.list(pods, { timeoutMs: 10_000 })).rejects.toMatchObject({
    name: "ClusterUnreachable",
    message: expect.stringContaining("may still be starting"),
    excerpt: "it cannot get resource pods",
    details: { deniedWith: 403 },
    retryable: true,
    fault: "infrastructure",
  });
});

test.for([[[403]], [[429, 403]], [[500, 403]]])(
  "believes a refusal at once from a server that was never away: %j",
  async ([statuses]) => {
    const { api, cluster } = await serverThat(inTurn(...statuses));
    await expect(cluster.list(pods, { retryForMs: 50_000 })).rejects.toMatchObject({ name: "Forbidden" });
    expect(api.calls).toHaveLength(statuses.length);
  },
);

test.for([
  ["to another host", "list", (url) => `${url.replace("127.0.0.1", "localhost")}/login?state=abc`, 1],
  ["that would turn a write into a read", "create", (url) => `${url}/login?state=abc`, 1],
  ["that never ends", "list", (url) => `${url}/login`, 11],
])("names a redirect %s, and does not follow it", async ([, verb, target, calls]) => {
  const { api, cluster } = await serverThat((response) =>
    response.writeHead(302, { location: target(api.url) }).end(),
  );
  await expect(cluster[verb](pods)).rejects.toThrow(/redirects to http:\S+\/login$/);
  expect(api.calls).toHaveLength(calls);
});
