import { refuse } from "@failform/test-support/api-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { startConnected } from "./support/api-server.js";

const soon = { timeout: 30_000, interval: 10 };
const pods = { apiVersion: "v1", kind: "Pod", namespace: "default" };
const pod = (name, uid = name) => ({ kind: "Pod", metadata: { name, uid, namespace: "default" } });

function follow(api, options = {}, ref = pods) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const seen = [];
  const problems = [];
  const watch = api.cluster.watch(ref, {
    signal: stop.signal,
    onChange: ({ metadata }, deleted) => seen.push(`${deleted ? "-" : "+"}${metadata.uid}`),
    onProblem: (problem) => problems.push(problem?.name ?? null),
    ...options,
  });
  const lists = () => api.calls.filter(({ query }) => !query.watch).length;
  return { watch, seen, problems, lists, stop };
}

const watching = (api) => vi.waitUntil(() => api.watches.size === 1 && [...api.watches][0].response, soon);

test("pages the first list, then follows changes", async () => {
  const api = await startConnected({ objects: Array.from({ length: 1100 }, (_, index) => pod(`p${index}`)) });
  const { watch, seen, lists } = follow(api);
  expect(watch.synced).toBe(false);
  await watching(api);
  api.remove(pod("p0"));
  await vi.waitFor(() => expect(seen.at(-1)).toBe("-p0"), soon);
  expect([watch.items().length, watch.get("p0"), watch.get("p1").metadata.uid, lists()]).toEqual([
    1099,
    undefined,
    "p1",
    3,
  ]);
});

test("resumes after a dropped connection without a list, and misses nothing", async () => {
  const api = await startConnected({ objects: [pod("a")] });
  const { seen, problems, lists } = follow(api);
  await watching(api);
  api.dropConnections();
  api.put(pod("b"));
  await vi.waitFor(() => expect(seen).toEqual(["+a", "+b"]), soon);
  expect([problems, lists()]).toEqual([["ClusterUnreachable", null], 1]);
});

test.for([
  ["an expired version", '{"type":"ERROR","object":{"code":410,"reason":"Expired"}}', []],
  ["another error", '{"type":"ERROR","object":{"code":500,"message":"etcd is away"}}', ["ApiError", null]],
  ["a line that is not JSON", "<html>", ["ApiError", null]],
])("lists again after %s, and tells only the differences", async ([, line, expected]) => {
  const api = await startConnected({ objects: [pod("same"), pod("gone"), pod("reused", "first")] });
  const { seen, problems } = follow(api);
  const response = await watching(api);
  api.watches.clear();
  api.remove(pod("gone"));
  api.remove(pod("reused", "first"));
  api.put(pod("reused", "second"));
  response.write(`${line}\n`);
  await watching(api);
  await vi.waitFor(
    () => expect([seen.slice(3), problems]).toEqual([["-gone", "-first", "+second"], expected]),
    soon,
  );
});

test("gives up on a connection that outlives its time in silence", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
  const api = await startConnected();
  const { seen } = follow(api, { renewMs: 60_000 });
  await watching(api);
  api.watches.clear();
  api.put(pod("unheard"));
  vi.advanceTimersByTime(65_000);
  await vi.waitFor(() => expect(seen).toEqual(["+unheard"]), soon);
});

test("reads events however they are split, and resumes from a bookmark", async () => {
  const api = await startConnected();
  const { watch } = follow(api);
  const response = await watching(api);
  const events = [
    { type: "ADDED", object: { ...pod("a"), note: "ünïcödé ✓" } },
    { type: "BOOKMARK", object: { metadata: { resourceVersion: "77" } } },
  ];
  for (const byte of Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(""))) {
    await new Promise((written) => response.write(Buffer.of(byte), written));
  }
  response.end();
  await vi.waitFor(() => expect(api.calls.at(-1).query.resourceVersion).toBe("77"), soon);
  expect(watch.items().map(({ note }) => note)).toEqual(["ünïcödé ✓"]);
});

test("keeps trying while it is refused, and stops when told", async () => {
  const api = await startConnected({ objects: [pod("a"), pod("b")] });
  api.intercept = (_, response) => api.calls.length <= 2 && refuse(response, 403, "Forbidden");
  const { seen, problems, stop } = follow(api, {}, { ...pods, name: "b" });
  await vi.waitFor(() => expect([seen, problems]).toEqual([["+b"], ["Forbidden", "Forbidden", null]]), soon);
  stop.abort();
  await vi.waitFor(() => expect(api.watches.size).toBe(0), soon);
});
